"""Peak memory, and time for a page, on files of 50 and of 500 pages."""

import argparse
import io
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pymupdf
from PIL import Image

from appliance.intake.files import count_pages, load_page
from benchmarks.meters import peak_megabytes

LENGTHS = (50, 500)
ALLOWED_GROWTH = 0.2


def make_text_pdf(pages: int) -> pymupdf.Document:
    pdf = pymupdf.open()
    for number in range(pages):
        lines = [f"Entry {number}.{row}: the buyer pays {number * row:,}.00" for row in range(40)]
        pdf.new_page().insert_text((72, 72), lines, lineheight=1.5)
    return pdf


def render_page(page: pymupdf.Page) -> Image.Image:
    pixmap = page.get_pixmap(dpi=300, colorspace=pymupdf.csGRAY)
    return Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)


def write_digital(path: Path, pages: int) -> None:
    make_text_pdf(pages).save(path, deflate=True)


def write_scanned(path: Path, pages: int) -> None:
    jpeg, pdf = io.BytesIO(), pymupdf.open()
    render_page(make_text_pdf(1)[0]).save(jpeg, "JPEG")
    for number in range(pages):
        page = pdf.new_page()
        # Bytes after the end make each image a different one, as in a real scan.
        page.insert_image(page.rect, stream=jpeg.getvalue() + b"%d" % number)
    pdf.save(path)


def write_tiff(path: Path, pages: int) -> None:
    sheet = render_page(make_text_pdf(1)[0]).convert("1", dither=Image.Dither.NONE)
    sheet.save(
        path, "TIFF", save_all=True, append_images=[sheet] * (pages - 1), compression="group4"
    )


def open_reader(bundle: Path | None) -> Callable[[Path, int], object]:
    if bundle is None:
        return lambda path, index: load_page(path, index, None)
    from appliance import pipeline
    from appliance.models.loader import Models
    from appliance.options import Options
    from backends.bundle import Bundle
    from backends.selection import open_backend

    models = Models(open_backend(Bundle.open(bundle), "ov"))
    return lambda path, index: pipeline.read_page(models, path, index, Options(formulas="off"))


def read_through(path: Path, bundle: Path | None) -> tuple[float, float]:
    """Peak megabytes of this process, and milliseconds of processor time for a page."""
    read, count = open_reader(bundle), count_pages(path, None)
    began = time.process_time()
    for index in range(count):
        read(path, index)
    spent = time.process_time() - began
    return peak_megabytes(), 1000 * spent / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, help="read the pages too; without it, only decode")
    bundle = parser.parse_args().bundle
    kinds = {"G4 TIFF": write_tiff, "scanned PDF": write_scanned, "born-digital PDF": write_digital}
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        path, worst = Path(folder, "pages"), 0.0
        for kind, write in kinds.items():
            peaks = []
            for pages in LENGTHS:
                write(path, pages)
                peak, spent = fresh.apply(read_through, (path, bundle))
                print(f"{kind}, {pages} pages: {peak:.0f} MB, {spent:.1f} ms a page", flush=True)
                peaks.append(peak)
            worst = max(worst, peaks[-1] / peaks[0] - 1)
    print(f"largest growth {worst:.1%}; allowed {ALLOWED_GROWTH:.0%}")
    raise SystemExit(worst > ALLOWED_GROWTH)


if __name__ == "__main__":
    main()

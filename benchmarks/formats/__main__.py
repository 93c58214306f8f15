"""CPU time and memory of each input format, output format, profile and mark, at 1x and at 10x."""

import argparse
import ctypes
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, get_args

import cv2
import numpy as np
import pymupdf
import zxingcpp
from PIL import Image

from appliance import render
from appliance.document import Document
from appliance.fields import extract
from appliance.intake.files import count_pages, load_page
from appliance.marks.barcodes import find_barcodes
from appliance.marks.checkboxes import find_checkboxes
from appliance.marks.colour import lift_marks
from appliance.marks.seals import find_seals
from appliance.options import Options
from appliance.pixels import Pixels
from benchmarks.formats import large_inputs
from benchmarks.meters import peak_megabytes
from export.synthetic import degrade, generate
from export.synthetic.pages.contract import contract

GROWTH = 10
ALLOWED = 15  # times the cost for GROWTH times the work; a large input falls out of the cache
LEAST_MS, LEAST_MB = 2.0, 4.0  # a cost below these is mostly noise, so it counts as this much
SEED = 9001  # no rule was developed on it

Work = Callable[[], object]
Cases = Iterator[tuple[str, Callable[[int], Work]]]

RASTERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "JPEG": ("JPEG", "RGB", {}),
    "JPEG, progressive": ("JPEG", "RGB", {"progressive": True}),
    "JPEG, CMYK": ("JPEG", "CMYK", {}),
    "PNG, grey": ("PNG", "L", {"compress_level": 1}),
    "PNG, colour": ("PNG", "RGBA", {"compress_level": 1}),
    "PNG, palette": ("PNG", "P", {"compress_level": 1}),
    "TIFF, G4": ("TIFF", "1", {"compression": "group4"}),
    "TIFF, LZW": ("TIFF", "RGB", {"compression": "tiff_lzw"}),
    "TIFF, 16 bits": ("TIFF", "I;16", {}),
    "PNM": ("PPM", "RGB", {}),
    "BMP": ("BMP", "RGB", {}),
    "WebP": ("WEBP", "RGB", {"method": 0}),
    "JPEG 2000": ("JPEG2000", "L", {"quality_layers": [20]}),
    "PDF, scanned": ("PDF", "RGB", {"resolution": 150}),
}


def inputs(path: Path) -> Cases:
    scan = degrade(generate("invoice", SEED, dpi=100), 0.3, SEED, ["noise"]).pixels

    def decode_all() -> None:
        for index in range(count_pages(path, None)):
            load_page(path, index, None)

    def store_raster(name: str, tiles: int, pages: int) -> Work:
        kind, mode, options = RASTERS[name]
        image = Image.fromarray(large_inputs.tile(scan, tiles))
        image = image.convert("L" if mode == "I;16" else mode, dither=Image.Dither.NONE)
        more = {"save_all": True, "append_images": [image] * (pages - 1)} if pages > 1 else {}
        image.convert(mode).save(path, kind, **options, **more)
        return decode_all

    def store_pdf(lines: int, pages: int) -> Work:
        with pymupdf.open() as pdf:
            for _ in range(pages):
                large_inputs.add_text_page(pdf, lines)
            pdf.save(path)
        return decode_all

    for name in RASTERS:
        yield f"{name}: 1 Mpx", partial(store_raster, name, pages=1)
    for name in "TIFF, G4", "PDF, scanned":
        yield (
            f"{name}: 5 pages",
            partial(lambda name, times: store_raster(name, 1, 5 * times), name),
        )
    yield "PDF, born-digital: 100 lines", lambda times: store_pdf(100 * times, 1)
    yield "PDF, born-digital: 3 pages", lambda times: store_pdf(30, 3 * times)


def outputs(path: Path) -> Cases:
    def prepare_writing(format: render.Format, make: Callable[[int], Document], times: int) -> Work:
        document = make(times)
        blank = Image.new("1", (850, 1100), 1)
        more = [blank] * (len(document.pages) - 1)
        blank.save(path, "TIFF", save_all=True, append_images=more, compression="group4")
        return lambda: render.write(document, format, io.BytesIO(), path)

    for format in get_args(render.Format):
        for name, make in large_inputs.DOCUMENTS.items():
            yield f"{format}: {name}", partial(prepare_writing, format, make)


def fields(_: Path) -> Cases:
    def prepare_extraction(profile: str, make: Callable[[int], Document], times: int) -> Work:
        return partial(extract, make(times).pages, Options(fields=profile))

    for profile in "invoice", "receipt", "contract":
        for name, make in large_inputs.DOCUMENTS.items():
            yield f"{profile}: {name}", partial(prepare_extraction, profile, make)


def marks(_: Path) -> Cases:
    sealed = contract(SEED, "zh", 100, seal="red").pixels
    coded, form = sealed.copy(), generate("form", SEED)
    code = np.asarray(zxingcpp.create_barcode("Lot 7", zxingcpp.QRCode).to_image(scale=4))
    coded[: len(code), : len(code)] = code[..., None]

    def prepare_search(find: Callable[[Pixels], object], pixels: Pixels, times: int) -> Work:
        return partial(find, large_inputs.tile(pixels, times))

    def prepare_form(times: int) -> Work:
        lines = large_inputs.tile_lines(form, times)
        return partial(find_checkboxes, large_inputs.tile(form.pixels, times), lines)

    yield "coloured stamps: 1 Mpx", partial(prepare_search, lift_marks, sealed)
    yield "grey seals: 1 Mpx", partial(prepare_search, find_seals, sealed[..., 1])
    yield "barcodes: 1 Mpx", partial(prepare_search, find_barcodes, coded)
    yield "checkboxes: one form", prepare_form


def measure_cost(work: Work) -> tuple[float, float]:
    """Milliseconds of CPU time, the lesser of two runs, and megabytes at the peak of the second."""
    spent = []
    for _ in range(2):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, began = peak_megabytes(), time.process_time()
        work()
        spent.append(1000 * (time.process_time() - began))
    return min(spent), peak_megabytes() - before


def main() -> None:
    groups = {group.__name__: group for group in (inputs, outputs, fields, marks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(groups), default=list(groups))
    cv2.setNumThreads(1)
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for group in parser.parse_args().only:
            for name, prepare in groups[group](Path(folder, "input")):
                (ms, mb), (more_ms, more_mb) = (
                    measure_cost(prepare(1)),
                    measure_cost(prepare(GROWTH)),
                )
                growth = max(more_ms / max(ms, LEAST_MS), more_mb / max(mb, LEAST_MB))
                worst = max(worst, growth)
                print(
                    f"{name:34}{ms:7.1f} ->{more_ms:7.0f} ms{mb:5.0f} ->{more_mb:4.0f} MB"
                    f"{growth:6.1f}x",
                    flush=True,
                )
    print(f"largest growth for {GROWTH} times the work: {worst:.1f}x; allowed {ALLOWED}x")
    raise SystemExit(worst > ALLOWED)


if __name__ == "__main__":
    main()

"""Quarter turns and skew: how often they are found, what they do to the text, and their cost."""

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pymupdf
from PIL import Image

from appliance import pipeline
from appliance.intake.files import load_page
from appliance.models.loader import Models
from appliance.pixels import Pixels
from appliance.preprocess.deskew import deskew_by_ink
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from benchmarks.corpus import corpus_parser, truth_of
from benchmarks.harness import NO_FORMULAS, open_models, read_image
from benchmarks.meters import median_seconds
from export.gate.measures import character_error
from export.synthetic import generate

MOST_SKEW = 15  # degrees
LISTED_ERROR = 0.2  # degrees; a page whose skew is further off is named
ROUNDS = 7
TURNS = (0, 90, 180, 270)

Pages = list[tuple[Path, dict[str, Any]]]
MakeUpright = Callable[[Pixels], PageImage]


def load_upright(path: Path, truth: dict[str, Any]) -> Pixels:
    """A page's pixels, turned back if the corpus tags it as sideways."""
    pixels = load_page(path, 0, None).pixels
    return np.ascontiguousarray(np.rot90(pixels, "sideways" in truth.get("tags", [])))


def tilt(pixels: Pixels, degrees: float) -> Pixels:
    """Turn anticlockwise, so that `degrees` clockwise makes the page upright again."""
    image = Image.fromarray(pixels).rotate(
        degrees, Image.Resampling.BICUBIC, True, fillcolor="white"
    )
    return np.array(image)


def score_turns(make_upright: MakeUpright, pages: Pages) -> None:
    right = harmed = flagged = 0
    for path, truth in pages:
        pixels = load_upright(path, truth)
        for turn in TURNS:
            image = make_upright(tilt(pixels, turn))
            if image.rotation == turn and not image.orientation.mirrored:
                right += 1
                continue
            harmed += turn == 0
            flagged += not image.orientation.sure
            print(f"  {path.name} at {turn}: {image.rotation}, {image.orientation}")
    print(f"turns: {right} of {4 * len(pages)} right, {flagged} of the rest flagged")
    print(f"upright pages turned: {harmed}")


def score_skews(make_upright: MakeUpright, pages: Pages) -> None:
    """Print the error in the change of skew, since scans have one of their own."""
    errors = []
    angles = np.random.default_rng(0).uniform(-MOST_SKEW, MOST_SKEW, len(pages))
    for (path, truth), angle in zip(pages, angles, strict=True):
        pixels = load_upright(path, truth)
        errors.append(
            abs(make_upright(tilt(pixels, angle)).skew - make_upright(pixels).skew - angle)
        )
        if errors[-1] > LISTED_ERROR:
            print(f"  {path.name} at {angle:.1f}: off by {errors[-1]:.2f}")
    print(
        "skew error: median {:.2f}, 95th percentile {:.2f}".format(*np.percentile(errors, [50, 95]))
    )


def score_text(models: Models, pages: Pages) -> None:
    """Print the CER on the pages whose truth holds all of their text."""
    known = [(p, t) for p, t in pages if t.get("text") and "blocks" not in t]
    generator = np.random.default_rng(0)
    errors: dict[str, list[float]] = {"straight": [], "turned": [], "skewed": []}
    for path, truth in known:
        angles = 0, generator.choice(TURNS[1:]), generator.uniform(-MOST_SKEW, MOST_SKEW)
        for found, angle in zip(errors.values(), angles, strict=True):
            page = read_image(models, tilt(load_upright(path, truth), angle))
            text = " ".join(block.text for block in page.blocks)
            found.append(character_error([(truth["text"], text)]))
    means = (f"{name} {statistics.mean(found):.2f}" for name, found in errors.items())
    print(f"character errors in percent, {len(known)} pages: {', '.join(means)}")


def median_ms(work: Callable[[], object]) -> float:
    return 1000 * median_seconds(work, ROUNDS)


def measure_costs(models: Models, pages: Pages) -> None:
    pixels = generate("paper", 0, dpi=300).pixels
    ink = PageImage.of(pixels).ink
    whole = median_ms(
        lambda: detect_text(models.detector, models.reader, PageImage.of(pixels), None)
    )
    shared = median_ms(lambda: models.detector.find(pixels, ink))
    print(f"geometry of an upright 300 dpi page: {whole - shared:.0f} ms beside the detector")
    with tempfile.NamedTemporaryFile() as scan:
        for path in (path for path, _ in pages if path.suffix == ".pdf"):
            pymupdf.open(path)[0].get_pixmap(dpi=300).save(scan.name, "jpeg")
            own, scanned = (
                partial(pipeline.read_page, models, p, 0, NO_FORMULAS)
                for p in (path, Path(scan.name))
            )
            print(
                path.name,
                own().source,
                f"{median_ms(own):.0f} ms, scan {median_ms(scanned):.0f} ms",
            )


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=["turns", "skews", "text", "costs"])
    parser.add_argument("--without-reader", action="store_true", help="as a unified-only bundle")
    arguments = parser.parse_args()
    models = open_models(arguments)
    folders = (arguments.corpus / name for name in ("pages", "scans"))
    pages = [(folder / t["file"], t) for folder in folders for t in truth_of(folder)]

    def make_upright(pixels: Pixels) -> PageImage:
        if arguments.without_reader:
            return deskew_by_ink(models.unified, PageImage.of(pixels), None)
        return detect_text(models.detector, models.reader, PageImage.of(pixels), None)

    parts = {
        "turns": partial(score_turns, make_upright),
        "skews": partial(score_skews, make_upright),
        "text": partial(score_text, models),
        "costs": partial(measure_costs, models),
    }
    for name in arguments.parts:
        parts[name](pages[:: arguments.every])


if __name__ == "__main__":
    main()

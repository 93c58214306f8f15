"""Whether the quality gate points at the pages and the numbers that are in fact wrong."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from appliance import pipeline
from appliance.document import BBox, Page, Word
from appliance.geometry.boxes import height_of, shared_height, shared_width
from appliance.intake.files import load_page
from appliance.models.loader import Models
from appliance.options import Options
from benchmarks.corpus import SUBJECTS, corpus_parser, truth_of
from benchmarks.harness import NO_FORMULAS, open_models, read_image
from export.gate.measures import NUMBER, character_error
from export.synthetic import degrade_pixels

POOR, GOOD = 5, 1  # percent of characters wrong
DASHES = str.maketrans("‐‑–—−", "-----")
DEGRADATIONS = ["blur", "noise", "bilevel"]


def read_copies(models: Models, path: Path, seed: int) -> Iterator[Page]:
    """The page as it is, and two worse scans of it."""
    yield pipeline.read_page(models, path, 0, NO_FORMULAS)
    for reduction in (2, 4):
        image = Image.fromarray(load_page(path, 0, None).pixels).reduce(reduction)
        pixels, _ = degrade_pixels(np.array(image), 0.8, seed, [DEGRADATIONS[seed % 3]])
        yield read_image(models, pixels)


def judge_pages(models: Models, folder: Path, every: int) -> None:
    """Print how many poor and good pages are flagged, of those whose whole text is known."""
    known = [truth for truth in truth_of(folder) if truth.get("text") and "blocks" not in truth]
    poor, good = [], []
    for seed, truth in enumerate(known[::every]):
        for page in read_copies(models, folder / truth["file"], seed):
            error = character_error([(truth["text"], " ".join(b.text for b in page.blocks))])
            poor += [bool(page.review)] * (error > POOR)
            good += [bool(page.review)] * (error < GOOD)
    print(f"flagged: {sum(poor)} of {len(poor)} poor pages, {sum(good)} of {len(good)} good ones")


def labelled_numbers(truth: dict[str, Any], word: Word) -> set[str] | None:
    """The numbers that the labels give at a word's place, or None if they give nothing there.

    Labellers part `466-5087` and `15 - 20` at will, so neighbouring labels also count as one.
    A table's labels have no places.
    """
    if "html" in truth:
        cells = re.sub(r"<(/?t[dhr]|\w+ )[^>]*>", "|", truth["html"])
        return numbers_in(cells) | numbers_in(cells.replace(" ", ""))
    labels = sorted(truth.get("words") or truth["lines"], key=lambda label: label["bbox"][0])
    texts = [label["text"] for label in labels if _overlap(label["bbox"], word.bbox)]
    runs = (texts[start:end] for start, end in combinations(range(len(texts) + 1), 2))
    return numbers_in(" ".join(map("".join, runs))) if any(texts) else None


def _overlap(label: BBox, word: BBox) -> bool:
    lower = min(height_of(label), height_of(word))
    return shared_width(label, word) > 0 and shared_height(label, word) > lower / 2


def numbers_in(text: str) -> set[str]:
    return set(NUMBER.findall(unicodedata.normalize("NFKC", text).translate(DASHES)))


def check_numbers(truth: dict[str, Any], page: Page) -> Iterator[tuple[Word, bool]]:
    """Each number that was read where there is a label, and whether it is exactly the label's."""
    for word in (word for block in page.blocks for line in block.lines for word in line.words):
        if (read := numbers_in(word.text)) and (true := labelled_numbers(truth, word)) is not None:
            yield from ((word, number in true) for number in read)


def judge_numbers(models: Models, corpus: Path, every: int) -> None:
    marks: dict[bool, list[bool]] = {True: [], False: []}
    for name in ("scans", "tables"):
        options = Options(subject=SUBJECTS[name], formulas="off")
        for truth in truth_of(corpus / name)[::every]:
            page = pipeline.read_page(models, corpus / name / truth["file"], 0, options)
            for word, is_right in check_numbers(truth, page):
                marks[is_right].append(word.doubtful)
    wrong, right = marks[False], marks[True]
    print(f"marked: {sum(wrong)} of {len(wrong)} wrong numbers, {sum(right)} of {len(right)} right")


def main() -> None:
    arguments = corpus_parser(__doc__).parse_args()
    models = open_models(arguments)
    judge_pages(models, arguments.corpus / "pages", arguments.every)
    judge_numbers(models, arguments.corpus, arguments.every)


if __name__ == "__main__":
    main()

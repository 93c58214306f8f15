"""Whether the quality gate points at the pages and the numbers that are in fact wrong."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from appliance import pipeline
from appliance.document import Page
from appliance.intake.files import load_page
from appliance.options import Options
from appliance.recognize.models import Models
from benchmarks.corpus import SUBJECTS, corpus_parser, open_models, truth_of
from export.measures import NUMBER, character_error
from export.synthetic import degrade_pixels

POOR, GOOD = 5, 1  # percent of characters wrong
SPOILERS = ["blur", "noise", "bilevel"]


def copies(models: Models, path: Path, seed: int) -> Iterator[Page]:
    """The page as it is, and two worse scans of it."""
    options = Options(formulas="off")
    yield pipeline.read_page(models, path, 0, options)
    with tempfile.NamedTemporaryFile() as file:
        for reduction in (2, 4):
            image = Image.fromarray(load_page(path, 0, None).pixels).reduce(reduction)
            pixels, _ = degrade_pixels(np.array(image), 0.8, seed, [SPOILERS[seed % 3]])
            Image.fromarray(pixels).save(file.name, "PPM")
            yield pipeline.read_page(models, Path(file.name), 0, options)


def judge_pages(models: Models, folder: Path, every: int) -> None:
    """On the pages whose truth holds all of their text."""
    known = [truth for truth in truth_of(folder) if truth.get("text") and "blocks" not in truth]
    poor, good = [], []
    for seed, truth in enumerate(known[::every]):
        for page in copies(models, folder / truth["file"], seed):
            error = character_error([(truth["text"], " ".join(b.text for b in page.blocks))])
            poor += [bool(page.review)] * (error > POOR)
            good += [bool(page.review)] * (error < GOOD)
    print(f"flagged: {sum(poor)} of {len(poor)} poor pages, {sum(good)} of {len(good)} good ones")


def true_numbers(truth: dict[str, Any]) -> Counter[str]:
    parts = [item["text"] for item in truth.get("words") or truth.get("lines") or []]
    cells = re.sub(r"<(/?t[dhr]|\w+ )[^>]*>", " ", truth.get("html", ""))
    return Counter(NUMBER.findall(" | ".join([*parts, cells])))


def judge_numbers(models: Models, corpus: Path, every: int) -> None:
    """A number that the truth does not hold is wrong, also where the truth left it out."""
    marks: dict[bool, list[bool]] = {True: [], False: []}
    for name in ("scans", "tables"):
        options = Options(subject=SUBJECTS[name], formulas="off")
        for truth in truth_of(corpus / name)[::every]:
            wanted = true_numbers(truth)
            page = pipeline.read_page(models, corpus / name / truth["file"], 0, options)
            for word in (w for b in page.blocks for line in b.lines for w in line.words if wanted):
                for number in NUMBER.findall(word.text):
                    marks[number in wanted].append(word.doubtful)
    wrong, right = marks[False], marks[True]
    print(f"marked: {sum(wrong)} of {len(wrong)} wrong numbers, {sum(right)} of {len(right)} right")


def main() -> None:
    arguments = corpus_parser(__doc__).parse_args()
    models = open_models(arguments)
    judge_pages(models, arguments.corpus / "pages", arguments.every)
    judge_numbers(models, arguments.corpus, arguments.every)


if __name__ == "__main__":
    main()

"""CPU time of the fast engine on pages of a usual size, and of ten times the lines or cells."""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont

from appliance import pipeline
from appliance.options import Options
from benchmarks.corpus import open_models

ROWS, PITCH, TYPE_SIZE, MARGIN = 50, 30, 20, 60  # rows of one band; the rest in pixels
SENTENCE = "the harbour office weighed each crate twice before noon and wrote it down"
WORDS = SENTENCE.split()
Entry = Callable[[Random, int], str]


def prose(chance: Random, column: int) -> str:
    return " ".join(chance.choices(WORDS, k=12))[:52]


def cell(chance: Random, column: int) -> str:
    return f"{chance.uniform(1, 9999):,.2f}" if column else chance.choice(WORDS).title()


def form_entry(chance: Random, column: int) -> str:
    return f"{chance.choice(WORDS).title()}: {chance.randrange(10_000)}"


# What stands in each place, the usual number of columns, and their width.
PAGES: dict[str, tuple[Entry, int, int]] = {
    "lines of prose": (prose, 2, 560),
    "table cells": (cell, 6, 150),
    "form entries": (form_entry, 3, 300),
}


def draw(entry: Entry, columns: int, width: int, rows: int) -> Image.Image:
    image = Image.new("L", (2 * MARGIN + columns * width, 2 * MARGIN + rows * PITCH), 255)
    pen, font, chance = ImageDraw.Draw(image), ImageFont.load_default(TYPE_SIZE), Random(0)
    for row in range(rows):
        for column in range(columns):
            place = MARGIN + column * width, MARGIN + row * PITCH
            pen.text(place, entry(chance, column), 0, font)
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--threads", type=int, default=1)
    models = open_models(parser.parse_args())
    models.warm_up()
    for name, (entry, columns, width) in PAGES.items():
        for across, down in (1, 1), (2, 5):
            with tempfile.NamedTemporaryFile() as file:
                draw(entry, across * columns, width, down * ROWS).save(file.name, "PNG")
                began = time.process_time()
                page = pipeline.read_page(models, Path(file.name), 0, Options(formulas="off"))
            seconds, count = time.process_time() - began, across * columns * down * ROWS
            read = sum(len(block.lines) for block in page.blocks)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(f"{count:5} {name:15} {seconds:6.2f} s  {read:5} lines read  {peak} MB so far")


if __name__ == "__main__":
    main()

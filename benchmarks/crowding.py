"""CPU time of the fast engine on pages of a usual size, and of ten times the lines or cells."""

import time
from collections.abc import Callable
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import make_parser, open_models, read_image
from benchmarks.meters import peak_megabytes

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
    parser = make_parser(__doc__, threads=1)
    models = open_models(parser.parse_args())
    models.warm_up()
    for name, (entry, columns, width) in PAGES.items():
        for across, down in (1, 1), (2, 5):
            pixels = np.asarray(draw(entry, across * columns, width, down * ROWS))
            began = time.process_time()
            page = read_image(models, pixels)
            seconds, count = time.process_time() - began, across * columns * down * ROWS
            read = sum(len(block.lines) for block in page.blocks)
            peak = round(peak_megabytes())
            print(f"{count:5} {name:15} {seconds:6.2f} s  {read:5} lines read  {peak} MB so far")


if __name__ == "__main__":
    main()

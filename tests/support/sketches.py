"""Pages sketched in plain text, and taken through layout analysis with no bundle.

Two spaces part one line from the next. `|`, `+` and runs of `-` are ruling lines.
A row that ends in `!` is bold.
"""

import re
import textwrap

from appliance.document import Line, Word
from appliance.geometry.boxes import union
from appliance.imaging.ruling_lines import find_ruling_lines
from appliance.layout.arrangement import sort_by_reading_order
from appliance.layout.blocks import set_levels, text_block, tie_captions
from appliance.layout.region import Region
from appliance.layout.segmentation import find_regions
from appliance.ocr.missed_text import drawn_ink
from appliance.preprocess.page_image import PageImage
from appliance.tables.structure import read_table
from tests.support.drawing import Canvas

LETTER, PITCH, HEIGHT, MARGIN = 11, 26, 20, 40
RULING = re.compile(r"[|+]|-{2,}")


def _box(row, start, end):
    top = MARGIN + PITCH * row
    return (MARGIN + LETTER * start, top, MARGIN + LETTER * end, top + HEIGHT)


def _lines_in(row, characters):
    blanked = RULING.sub(lambda ruling: " " * len(ruling[0]), characters.removesuffix("!"))
    for phrase in re.finditer(r"\S+(?: \S+)*", blanked):
        found = re.compile(r"\S+").finditer(blanked, *phrase.span())
        words = [Word(word[0], _box(row, *word.span()), 0.99) for word in found]
        yield Line(phrase[0], union(word.bbox for word in words), 0.99, words)


def _draw(rows):
    canvas = Canvas(2 * MARGIN + LETTER * max(map(len, rows)), 2 * MARGIN + PITCH * len(rows))
    for row, characters in enumerate(rows):
        ruled = {place for found in RULING.finditer(characters) for place in range(*found.span())}
        for place, character in enumerate(characters.removesuffix("!")):
            x0, y0, x1, y1 = _box(row, place, place + 1)
            x, y = (x0 + x1) // 2, (y0 + y1) // 2
            if place not in ruled:
                for smear in range(1 + characters.endswith("!")):
                    canvas.write(x + smear, y, character, size=17, anchor="mm")
            elif character == "|":
                canvas.pen.line([x, y - PITCH, x, y + PITCH], 0, 2)
            elif character == "-":
                canvas.pen.line([x - LETTER, y, x + LETTER, y], 0, 2)
    return canvas.pixels


class Sketch:
    def __init__(self, text):
        rows = textwrap.dedent(text).strip("\n").splitlines()
        self.image = PageImage.of(_draw(rows))
        self.lines = [line for row in enumerate(rows) for line in _lines_in(*row)]
        self.rulings = find_ruling_lines(self.image.ink, HEIGHT)

    def blocks(self, tags=()):
        """In reading order."""
        drawn = drawn_ink(self.image, self.lines, self.rulings, [])
        regions = find_regions(self.image, self.lines, self.rulings, drawn, list(tags))
        blocks = [
            self._read_table(region) if region.kind == "table" else text_block(region)
            for region in sort_by_reading_order(regions, self.rulings, self.image)
        ]
        return tie_captions(set_levels(blocks))

    def table(self, model=None):
        return self._read_table(Region("table", self.lines, (0, 0, *self.image.frame.size)), model)

    def _read_table(self, region, model=None):
        return read_table(BlindReader(), model, self.image, region, self.rulings)


class BlindReader:
    """A sketch's lines are all known, so nothing should be left to read."""

    def read(self, image, polygons, *_, **__):
        assert not polygons
        return []

    first_pass = read

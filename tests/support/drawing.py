"""Pages drawn word by word, and measures of what was read from them."""

import unicodedata

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

SENTENCES = [
    "The harbour office received 14 crates of marmalade on Monday morning.",
    "Each crate was weighed twice and the figures were copied into a ledger.",
    "A quixotic zebra named in docket 7QX-4418 had never been ordered.",
    "Payment of 1,284.50 falls due within thirty days of the delivery note.",
    "Nobody at the warehouse could say where the missing pallet had gone.",
    "The carrier promised to look into the matter before the end of March.",
]


class Canvas:
    def __init__(self, width=1240, height=900):
        self.image = Image.new("L", (width, height), 255)
        self.pen = ImageDraw.Draw(self.image)

    def write(self, x, y, text, size=26, shade=0, anchor="la"):
        self.pen.text((x, y), text, shade, ImageFont.load_default(size), anchor)
        return self

    def lines(self, texts, x=100, y=100, size=26, shade=0):
        for number, text in enumerate(texts):
            self.write(x, y + round(1.45 * size) * number, text, size, shade)
        return self

    def table(self, rows, xs, y=150, pitch=40, size=22, ruled=False):
        for number, row in enumerate(rows):
            for x, text in zip(xs, row, strict=False):
                self.write(x + 12, y + pitch * number + pitch // 2, text, size, anchor="lm")
        if ruled:
            for number in range(len(rows) + 1):
                self.pen.line([xs[0], y + pitch * number, xs[-1], y + pitch * number], 0, 2)
            for x in xs:
                self.pen.line([x, y, x, y + pitch * len(rows)], 0, 2)
        return self

    @property
    def pixels(self):
        return np.array(self.image)


def text_of(blocks, leave_out=()):
    return " ".join(block.text for block in blocks if block.type not in leave_out)


def error_rate(truth, text):
    truth, text = ("".join(unicodedata.normalize("NFKC", one).split()) for one in (truth, text))
    return Levenshtein.distance(truth, text) / len(truth)


def words_of(blocks):
    return [word for block in blocks for line in block.lines for word in line.words]


def grid_of(cells):
    rows = max(cell.row for cell in cells) + 1
    return [[cell.text for cell in cells if cell.row == row] for row in range(rows)]


def sign(pixels, x, y, size=24):
    """Scrawl loops on the pixels, from `x` and about `y`. Gives the box round them."""
    turns = np.linspace(0, 26, 200)
    loops = np.column_stack([turns / 4 + 0.7 * np.cos(turns), np.sin(turns) * (1.1 - turns / 45)])
    points = (loops * size + (x, y)).round().astype(np.int32)
    cv2.polylines(pixels, [points], False, (0, 0, 0), 2, cv2.LINE_AA)
    return (*(points.min(axis=0) - 3).tolist(), *(points.max(axis=0) + 3).tolist())

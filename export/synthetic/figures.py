"""Charts and micrographs without lettering, for pages that need a figure."""

from itertools import accumulate
from random import Random

import numpy as np
from PIL import Image

from appliance.document import BBox, Block
from export.synthetic.canvas import BLACK, Canvas

_INKS = [(40, 84, 150), (190, 80, 50), (70, 130, 80), (90, 90, 90)]


def draw_figure(canvas: Canvas, random: Random, box: BBox) -> None:
    random.choice([_bars, _curves, _micrograph])(canvas, random, box)
    canvas.blocks.append(Block("figure", box, "", 1.0))


def _axes(canvas: Canvas, box: BBox) -> None:
    x0, y0, x1, y1 = box
    canvas.draw.line([(x0, y0), (x0, y1), (x1, y1)], BLACK, 2)
    for y in np.linspace(y0, y1, 6):
        canvas.draw.line((x0, y, x0 + 3 * canvas.scale, y), BLACK)


def _bars(canvas: Canvas, random: Random, box: BBox) -> None:
    x0, y0, x1, y1 = box
    lefts, pitch = np.linspace(x0, x1, random.randint(5, 10), endpoint=False, retstep=True)
    ink = random.choice(_INKS)
    for left in lefts:
        top = y1 - (y1 - y0) * random.uniform(0.2, 0.95)
        canvas.draw.rectangle((left + 0.3 * pitch, top, left + 0.9 * pitch, y1), ink)
    _axes(canvas, box)


def _curves(canvas: Canvas, random: Random, box: BBox) -> None:
    x0, y0, x1, y1 = box
    xs = np.linspace(x0, x1, 30)
    for ink in random.sample(_INKS, 3):
        walk = list(accumulate((random.gauss(0, 0.05) for _ in xs[1:]), initial=random.random()))
        ys = y0 + (y1 - y0) * np.clip(walk, 0.03, 0.97)
        canvas.draw.line(list(zip(xs, ys, strict=True)), ink, 2)
    _axes(canvas, box)


def _micrograph(canvas: Canvas, random: Random, box: BBox) -> None:
    x0, y0, x1, y1 = box
    grain = Image.frombytes("L", (24, 16), random.randbytes(24 * 16))
    canvas.image.paste(grain.resize((x1 - x0, y1 - y0), Image.Resampling.BICUBIC), box)

"""A round company seal, stamped over whatever is already on the page."""

import math
from random import Random
from typing import Literal

from PIL import Image, ImageChops, ImageDraw

from export.synthetic.canvas import Canvas
from export.synthetic.fonts import Font, ink_of

SealInk = Literal["red", "grey"]

_INKS = {"red": (222, 44, 48), "grey": (118, 118, 118)}  # grey: the same seal, scanned in grey
_RADIUS = 50  # points
_ARC = 260  # degrees that the name takes up


def stamp(
    canvas: Canvas, random: Random, name: str, centre: tuple[float, float], ink: SealInk
) -> None:
    """The seal's own lettering is no part of the page's truth."""
    face = _face(name, canvas.scale).rotate(random.uniform(-25, 25), Image.Resampling.BICUBIC)
    pressure = Image.frombytes("L", (8, 8), bytes(random.randint(150, 255) for _ in range(64)))
    coverage = ImageChops.multiply(face, pressure.resize(face.size, Image.Resampling.BICUBIC))
    left, top = (round(side * canvas.scale) - face.width // 2 for side in centre)
    box = (left, top, left + face.width, top + face.height)
    impression = Image.new("RGB", face.size, "white")
    impression.paste(_INKS[ink], mask=coverage)
    canvas.image.paste(ImageChops.multiply(canvas.image.crop(box), impression), box)


def _face(name: str, scale: float) -> Image.Image:
    radius = round(_RADIUS * scale)
    face = Image.new("L", (2 * radius, 2 * radius))
    letters = name.upper()
    font = Font("times", min(14, 180 / len(letters) * (1.4 if name.isascii() else 1)), "bold")
    for position, letter in enumerate(letters):
        mask = ink_of(letter, font, scale).mask
        layer = Image.new("L", face.size)
        layer.paste(mask, (radius - mask.width // 2, round(18 * scale) - mask.height))
        angle = _ARC * (0.5 - position / (len(letters) - 1))
        face = ImageChops.lighter(face, layer.rotate(angle, Image.Resampling.BILINEAR))
    draw = ImageDraw.Draw(face)
    draw.ellipse((1, 1, 2 * radius - 2, 2 * radius - 2), outline=255, width=round(2.2 * scale))
    reaches = [(radius * (0.11 if tip % 2 else 0.29), tip * math.pi / 5) for tip in range(10)]
    draw.polygon([(radius + r * math.sin(a), radius - r * math.cos(a)) for r, a in reaches], 255)
    return face

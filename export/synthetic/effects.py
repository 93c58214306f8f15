"""What paper, scanners and cameras do to a page. A strength of 1 is poor but still legible."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from appliance.pixels import Pixels
from export.synthetic.canvas import Canvas
from export.synthetic.fonts import Font
from export.synthetic.writer import Writer

Matrix = NDArray[np.float64]

_COARSE = 48  # smooth fields are computed on a grid this wide, then enlarged
_MOST_SKEW = 6.0  # degrees
_MOST_KEYSTONE = 0.06  # how far a corner moves, as a share of the page's side


def watermark(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    writer = Writer(
        "watermark", int(random.integers(1000)), "zh" if random.random() < 0.5 else "en"
    )
    canvas = Canvas((600, 600), 72)
    grey = round(255 - 25 - 45 * strength)
    font = Font("helvetica", 72, "bold", (grey, grey, grey))
    canvas.line(writer.say("watermark"), 300, 264, font, "centre")
    turned = canvas.image.rotate(
        random.uniform(25, 50), Image.Resampling.BILINEAR, fillcolor="white"
    )
    return _tint(pixels, np.asarray(turned) / 255)


def stains(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    y, x = np.mgrid[0 : 1 : 4j * _COARSE, 0 : 1 : 4j * _COARSE]
    depth = np.full(x.shape, 0.12)  # the paper has yellowed all over
    for _ in range(random.integers(1, 4)):
        across, down = x - random.random(), y - random.random()
        lobes = 1 + 0.1 * np.sin(3 * np.arctan2(down, across) + random.uniform(0, 6))
        reach = np.hypot(across, down) * lobes / random.uniform(0.05, 0.16)
        depth += 0.4 * (reach < 1) + 0.5 * np.exp(-(((reach - 1) / 0.08) ** 2))
    return _tint(pixels, 1 - strength * np.minimum(depth, 1)[..., None] * (0.18, 0.3, 0.5))


def shadow(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    y, x = np.mgrid[-1 : 1 : 1j * _COARSE, -1 : 1 : 1j * _COARSE]
    angle = random.uniform(0, 2 * np.pi)
    beyond = x * np.cos(angle) + y * np.sin(angle) - random.uniform(0, 0.6)
    return _tint(pixels, 1 - 0.5 * strength / (1 + np.exp(-beyond * random.uniform(3, 14))))


def moire(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    y, x = (np.arange(side, dtype=np.float32) for side in pixels.shape[:2])
    bow = np.sin(y / len(y) * random.uniform(2, 5)) * random.uniform(5, 25)
    phase = x * random.uniform(0.3, 0.9) + (y * random.uniform(-0.5, 0.5) + bow)[:, None]
    return _tint(pixels, 1 - 0.1 * strength * (1 + np.sin(phase)))


def blur(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    sigmas = 0.3 + strength * random.uniform(0.6, 1.0, 2)
    return _pixels(cv2.GaussianBlur(pixels, (0, 0), sigmas[0], sigmaY=sigmas[1]))


def noise(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    grain = random.standard_normal(pixels.shape[:2], np.float32) * (20 * strength)
    noisy = _pixels(cv2.add(pixels, _like(pixels, grain.astype(np.int16)), dtype=cv2.CV_8U))
    specks = round(strength * grain.size / 8000)
    noisy[random.integers(len(grain), size=specks), random.integers(len(grain[0]), size=specks)] = (
        60
    )
    return noisy


def bilevel(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    """As a scanner's text mode does it: against the local paper, so that shadows stay white."""
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    offset = 40 + strength * random.uniform(-10, 20)
    black_and_white = cv2.adaptiveThreshold(
        grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 51, offset
    )
    return _pixels(_like(pixels, black_and_white))


def jpeg(pixels: Pixels, strength: float, random: Generator) -> Pixels:
    quality = round(90 - strength * random.uniform(55, 75))
    _, encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED), np.uint8)


def skew(pixels: Pixels, strength: float, random: Generator) -> tuple[Pixels, Matrix]:
    angle = _MOST_SKEW * strength * random.uniform(0.3, 1) * random.choice([-1, 1])
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, 1), (0, 0, 1)])
    return _warp(pixels, turn, 255)


def perspective(pixels: Pixels, strength: float, random: Generator) -> tuple[Pixels, Matrix]:
    """A photograph of the page on a desk."""
    corners = _corners(pixels)
    moved = corners + random.uniform(-1, 1, (4, 2)) * corners[2] * _MOST_KEYSTONE * strength
    keystone = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
    return _warp(pixels, np.asarray(keystone, np.float64), int(random.integers(70, 200)))


def low_resolution(pixels: Pixels, strength: float, random: Generator) -> tuple[Pixels, Matrix]:
    factor = 1 - strength * random.uniform(0.3, 0.45)
    height, width = pixels.shape[:2]
    size = max(1, round(width * factor)), max(1, round(height * factor))
    smaller = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return _pixels(smaller), np.diag([size[0] / width, size[1] / height, 1])


def _warp(pixels: Pixels, matrix: Matrix, background: int) -> tuple[Pixels, Matrix]:
    """Warp onto a canvas large enough that no corner is lost."""
    corners = cv2.perspectiveTransform(_corners(pixels)[None], matrix)[0]
    left, top = corners.min(axis=0)
    matrix = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
    width, height = np.ceil(np.ptp(corners, axis=0)).astype(int)
    warped = cv2.warpPerspective(pixels, matrix, (width, height), borderValue=(background,) * 3)
    return _pixels(warped), matrix


def _corners(pixels: Pixels) -> NDArray[np.float32]:
    height, width = pixels.shape[:2]
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)


def _tint(pixels: Pixels, light: NDArray[np.floating]) -> Pixels:
    """Multiply by a grey or RGB field of 0 to 1, stretched over the page."""
    if light.ndim > pixels.ndim:
        light = light.mean(axis=2)
    field = cv2.resize((light * 255).astype(np.uint8), pixels.shape[1::-1])
    return _pixels(cv2.multiply(pixels, _like(pixels, field), scale=1 / 255))


def _like(pixels: Pixels, plane: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return plane if plane.ndim == pixels.ndim else cv2.merge([plane] * 3)


def _pixels(image: ArrayLike) -> Pixels:
    return np.asarray(image, np.uint8)


Effect = Callable[[Pixels, float, Generator], Pixels | tuple[Pixels, Matrix]]

# In the order in which they befall a page, each with the chance that a random chain has it.
CHAIN: dict[Effect, float] = {
    watermark: 0.15,
    stains: 0.2,
    skew: 0.5,
    perspective: 0.15,
    shadow: 0.25,
    moire: 0.15,
    blur: 0.5,
    low_resolution: 0.3,
    noise: 0.6,
    bilevel: 0.12,
    jpeg: 0.5,
}

"""Every pixel format to 8-bit grey or RGB on white paper, with square pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from appliance.intake.raster.fax_rows import double_rows, is_standard_fax
from appliance.pixels import Pixels
from appliance.protocol.limits import check_pixels

BAND_ROWS = 64  # a band of a page stays in the processor's cache
_INVISIBLE = 240  # nothing darker than this on white paper can be read
_CREDIBLE_DPI = (50, 2400)  # outside this, the tag is a placeholder
_SQUARE = 1.02  # a smaller stretch changes no reading
_MOST_STRETCH = 4.2  # a 408 x 98 dpi fax
SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap the axes
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # OpenCV's code for what follows any such swap


def from_image(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        return eight_bit(np.asarray(image))
    if image.has_transparency_data:
        return grey_if_neutral(_on_white(image.convert("RGBA")))
    if image.mode in ("1", "L"):
        return _copy(image, "L")
    if image.mode == "P":
        colours = np.array(image.getpalette("RGB"), np.uint8).reshape(-1, 3)
        if (colours == colours[:, :1]).all():
            return _copy(image.convert("L"), "L")
    return grey_if_neutral(_copy(image if image.mode == "RGB" else image.convert("RGB"), "RGB"))


def as_viewed(pixels: Pixels, orientation: int) -> Pixels:
    """Apply an EXIF orientation."""
    if orientation in SIDEWAYS:
        pixels = np.asarray(cv2.transpose(pixels))
    return np.asarray(cv2.flip(pixels, _FLIPS[orientation])) if orientation in _FLIPS else pixels


def eight_bit(samples: NDArray[np.generic]) -> Pixels:
    """Scale by the depth in use: scanners store 10, 12 or 14 bits in 16."""
    if samples.dtype.kind == "u":
        values = samples.astype(np.uint16, copy=False)  # in this machine's byte order
    else:
        values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0).clip(min=0)
    peak = float(values.max())
    # Floats run from 0 to about 1, and sharpening overshoots.
    white = max(1.0, peak) if peak < 2 else 2 ** max(8, int(peak).bit_length()) - 1
    return np.asarray(cv2.convertScaleAbs(values, alpha=255 / white), np.uint8)


def grey_if_neutral(pixels: Pixels) -> Pixels:
    """Grey that is stored as RGB costs every later step three times as much."""
    if pixels.ndim == 2:
        return pixels
    grey = np.empty(pixels.shape[:2], np.uint8)
    for top in range(0, len(pixels), BAND_ROWS):
        red, green, blue, *_ = cv2.split(pixels[top : top + BAND_ROWS])
        if (red != green).any() or (red != blue).any():
            return pixels
        grey[top : top + BAND_ROWS] = red
    return grey


def with_square_pixels(pixels: Pixels, dpi: tuple[float, float]) -> Pixels:
    """Stretch the coarser axis. Only the ratio is used, as the resolution itself is often false."""
    lowest, highest = _CREDIBLE_DPI
    if not all(lowest <= value <= highest for value in dpi):
        return pixels
    if not _SQUARE < max(dpi) / min(dpi) <= _MOST_STRETCH:
        return pixels
    height, width = pixels.shape[:2]
    size = round(width * max(dpi) / dpi[0]), round(height * max(dpi) / dpi[1])
    check_pixels(*size)
    return stretch_to(pixels, size)


def stretch_to(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    pixels = double_rows(pixels) if is_standard_fax(pixels, size) else pixels
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR), np.uint8)


def _copy(image: Image.Image, mode: str) -> Pixels:
    """Band by band, which is faster than `np.array` and makes no second copy of the page."""
    width, height = image.size
    pixels = np.empty((height, width) if mode == "L" else (height, width, 3), np.uint8)
    for top in range(0, height, BAND_ROWS):
        band = pixels[top : top + BAND_ROWS]
        part = image.crop((0, top, width, top + len(band)))
        if mode == "L":
            band[:] = np.frombuffer(part.tobytes("raw", mode), np.uint8).reshape(band.shape)
        else:  # Pillow keeps four bytes a pixel, and OpenCV is quicker to drop one
            padded = np.frombuffer(part.tobytes("raw", "RGBX"), np.uint8).reshape(-1, width, 4)
            cv2.cvtColor(padded, cv2.COLOR_RGBA2RGB, band)
    return pixels


def _on_white(image: Image.Image) -> Pixels:
    alpha = image.getchannel("A")
    if not alpha.getbbox():  # a spare byte that its writer left at zero, as Windows does
        return _copy(image.convert("RGB"), "RGB")
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=alpha)
    pixels = _copy(paper, "RGB")
    if pixels.min() > _INVISIBLE:
        opacity = _copy(alpha, "L")
        if opacity.min() == 0:  # white writing on a clear ground
            return 255 - opacity
    return pixels

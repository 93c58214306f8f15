"""A crop as UniRec and UniMERNet take it, pixel for pixel as their makers prepare it."""

from typing import Literal

import cv2
import msgspec
import numpy as np
from PIL import Image, ImageOps

from appliance.pixels import Pixels, to_grey, to_rgb

CropFamily = Literal["unirec", "unimernet", "unimernet-raster-scan"]

SIDE_STEP = 64  # UniRec's sides are multiples of this
INK_LEVEL = 200 / 255  # of the way from a crop's darkest pixel to its lightest
# UniMERNet's makers first scale the short side up, which would make a hairline gigabytes long.
LONGEST_ASPECT = 100


class CropSettings(msgspec.Struct, frozen=True):
    family: CropFamily
    size: tuple[int, int]  # height and width: UniMERNet's canvas, or the most that UniRec takes
    max_tokens: int  # of an answer, with its end token
    start_token: int
    end_token: int


def prepare(crop: Pixels, settings: CropSettings) -> Pixels:
    """Bytes of (height, width, channels): RGB for UniRec, and one grey for UniMERNet."""
    if settings.family == "unirec":
        return to_rgb(_stretch(crop, *settings.size))
    return to_grey(_on_canvas(_crop_margins(crop), *settings.size))[..., None]


def _stretch(crop: Pixels, most_height: int, most_width: int) -> Pixels:
    """Never padded: every block of the encoder averages over the whole picture."""
    height, width = crop.shape[:2]
    aspect = width / height
    if height > most_height or width > most_width:
        if aspect <= most_width / most_height:
            width, height = int(most_height * aspect), most_height
        else:
            width, height = most_width, int(most_width / aspect)
    width, height = (max(1, side // SIDE_STEP) * SIDE_STEP for side in (width, height))
    return np.asarray(Image.fromarray(crop).resize((width, height), Image.Resampling.BICUBIC))


def _crop_margins(crop: Pixels) -> Pixels:
    grey = np.asarray(Image.fromarray(crop).convert("L"))
    darkest, lightest = int(grey.min()), int(grey.max())
    ink = grey < darkest + INK_LEVEL * (lightest - darkest)
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    return crop[top : top + height, left : left + width] if width else crop


def _on_canvas(crop: Pixels, height: int, width: int) -> Pixels:
    """As large as fits, in the middle of a black canvas."""
    picture = Image.fromarray(crop)
    short, wanted = min(picture.size), min(height, width)
    if max(picture.size) <= LONGEST_ASPECT * short:
        across, down = (wanted * side // short for side in picture.size)
        picture = picture.resize((across, down), Image.Resampling.BILINEAR)
    picture.thumbnail((width, height))
    left, top = (width - picture.width) // 2, (height - picture.height) // 2
    borders = left, top, width - picture.width - left, height - picture.height - top
    return np.asarray(ImageOps.expand(picture, borders))

import io

import cv2
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from appliance.intake.raster.png import opaque_pixels

NOISE = np.random.default_rng(0).integers(0, 256, (150, 90, 3), np.uint8)
FILTERS = ["NONE", "SUB", "UP", "AVG", "PAETH"]


def encoded(pixels, filter, alpha=None):
    stored = pixels[..., ::-1] if alpha is None else np.dstack([pixels[..., ::-1], alpha])
    options = [cv2.IMWRITE_PNG_FILTER, getattr(cv2, f"IMWRITE_PNG_FILTER_{filter}")]
    return cv2.imencode(".png", stored, options)[1].tobytes()


def saved(**options):
    file = io.BytesIO()
    Image.fromarray(NOISE).save(file, "PNG", **options)
    return file.getvalue()


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("alpha", [None, np.full((150, 90), 255, np.uint8)])
def test_every_filter_gives_the_stored_pixels(filter, alpha):
    assert np.array_equal(opaque_pixels(encoded(NOISE, filter, alpha)), NOISE)
    grey = NOISE[..., :1].repeat(3, axis=2)
    assert np.array_equal(opaque_pixels(encoded(grey, filter, alpha)), NOISE[..., 0])


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("at", [(0, 0), (0, 50), (70, 0), (149, 89)])
def test_one_transparent_pixel_is_left_to_pillow(filter, at):
    alpha = np.full((150, 90), 255, np.uint8)
    alpha[at] = 254
    assert opaque_pixels(encoded(NOISE, filter, alpha)) is None


def test_turned_keyed_and_damaged_files_are_left_to_pillow():
    exif, xmp = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112] = 6
    xmp.add_itxt("XML:com.adobe.xmp", '<x tiff:Orientation="6"/>', zip=True)
    whole = saved()
    assert opaque_pixels(whole) is not None
    for data in saved(exif=exif), saved(pnginfo=xmp), saved(transparency=(1, 2, 3)), whole[:-900]:
        assert opaque_pixels(data) is None
    assert opaque_pixels(whole[:900] + b"\0\1" + whole[902:]) is None

"""Small pages, and the files that hold them."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from appliance.intake.files import count_pages, load_page


def page(word="Invoice", size=(400, 304)):
    image = Image.new("L", size, 255)
    draw = ImageDraw.Draw(image)
    for top in range(10, size[1] - 30, 40):
        draw.text((10 + top // 4, top), f"{word} {top}", 0, ImageFont.load_default(28))
    return image


def encoded(image, format, **settings):
    data = io.BytesIO()
    image.save(data, format, **settings)
    return data.getvalue()


def load(folder, data, index=0, password=None):
    """The name misleads on purpose: only the content may tell the format."""
    path = folder / "input.txt"
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    count_pages(path, password)
    return load_page(path, index, password)


def assert_shows(scan, image):
    expected = np.asarray(image.convert("L"))
    assert scan.pixels.shape == expected.shape
    assert (np.abs(scan.pixels.astype(int) - expected) > 140).mean() < 0.005
    assert abs(scan.pixels.mean() - expected.mean()) < 4

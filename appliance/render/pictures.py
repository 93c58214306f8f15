"""The picture of a page, decoded again from its file for the formats that show it."""

import io
from pathlib import Path

from PIL import Image

from appliance.document import Page
from appliance.errors import PageboxError
from appliance.intake.files import load_page
from appliance.intake.scan import Scan
from appliance.pixels import Pixels


def picture_of(page: Page, source: Path, password: str | None) -> Scan | None:
    """None for a failed page that has no picture. For any other page, that is an error."""
    try:
        return load_page(source, page.index, password)
    except PageboxError:
        if page.status == "error":
            return None
        raise


def jpeg(pixels: Pixels, quality: int, optimize: bool = False) -> bytes:
    data = io.BytesIO()
    Image.fromarray(pixels).save(data, "JPEG", quality=quality, optimize=optimize)
    return data.getvalue()

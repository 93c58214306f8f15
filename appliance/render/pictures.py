"""The picture of a page, decoded again from its file for the formats that show it."""

import io
from pathlib import Path

from PIL import Image

from appliance.document import Page
from appliance.errors import PageboxError
from appliance.intake.files import load_page
from appliance.intake.scan import Scan
from appliance.pixels import Pixels
from appliance.service.errors import WorkerCrashError, WorkerHangError

# Decoding may be what defeated the worker, and here nothing survives a crash or ends a hang.
_UNSAFE = (WorkerCrashError.code, WorkerHangError.code)


def picture_of(page: Page, source: Path, password: str | None) -> Scan | None:
    """Decode the page again.

    None for a failed page that has no picture. For any other page, that is an error.
    """
    if page.error and page.error.code in _UNSAFE:
        return None
    try:
        return load_page(source, page.index, password)
    except PageboxError:
        if page.status == "error":
            return None
        raise


def encode_jpeg(pixels: Pixels, quality: int, optimize: bool = False) -> bytes:
    data = io.BytesIO()
    Image.fromarray(pixels).save(data, "JPEG", quality=quality, optimize=optimize)
    return data.getvalue()

"""Make a page of one kind, and say what its result gets wrong."""

import io
from collections.abc import Sequence
from random import Random

from PIL import Image

from appliance.document import Document, Page
from appliance.pixels import Pixels
from appliance.render import markdown
from benchmarks.meaning.kinds import KINDS, Expected
from benchmarks.meaning.typesetter import Typeface, Typesetter


def make_page(
    kind: str, seed: int, typefaces: Sequence[Typeface], sizes: Sequence[int]
) -> tuple[Pixels, Expected]:
    random = Random(f"{kind} {seed}")
    page = Typesetter(random, typefaces[seed % len(typefaces)], random.choice(sizes))
    expected = KINDS[kind](page)
    return page.scan(), expected


def make_png(
    kind: str, seed: int, typefaces: Sequence[Typeface], sizes: Sequence[int]
) -> tuple[bytes, Expected]:
    pixels, expected = make_page(kind, seed, typefaces, sizes)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue(), expected


def markdown_of(page: Page) -> str:
    return " ".join("".join(markdown.render(Document(pages=[page]), cited=False)).split())


def find_faults(page: Page, expected: Expected) -> list[str]:
    if set(expected.excuses) & set(page.review):
        return []
    text = markdown_of(page)
    missing = [f"lacks {x!r}" for x in expected.present if " ".join(x.split()) not in text]
    return missing + [f"has {part!r}" for part in expected.absent if part in text]

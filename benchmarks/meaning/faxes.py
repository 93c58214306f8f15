"""Make a page of amounts as a fax machine sends it."""

import io
from collections.abc import Sequence
from random import Random

from PIL import Image

from benchmarks.meaning.kinds import Expected
from benchmarks.meaning.typesetter import Typeface, Typesetter

FAX_KINDS = ("fine_fax", "standard_fax", "flipped_bit")
_STRIP_OFFSETS, _STRIP_LENGTHS = 273, 279


def make_fax(
    kind: str, seed: int, typefaces: Sequence[Typeface], sizes: Sequence[int]
) -> tuple[bytes, Expected]:
    """One seed gives the same page at 204 x 196 dpi and at the standard 204 x 98."""
    random = Random(seed)
    page = Typesetter(random, typefaces[seed % len(typefaces)], random.choice(sizes))
    lines = [f"{page.words(3)} {page.amount()}" for _ in range(6)]
    for text in lines:
        page.line(text)
    rows = 2 if kind == "standard_fax" else 1
    image = Image.fromarray(page.scan()).reduce((1, rows)).convert("1", dither=Image.Dither.NONE)
    file = io.BytesIO()
    image.save(file, "TIFF", compression="group4", dpi=(204, 196 // rows), strip_size=1 << 20)
    data = bytearray(file.getvalue())
    if kind == "flipped_bit":
        tags = Image.open(file).getexif()
        data[tags[_STRIP_OFFSETS] + random.randrange(tags[_STRIP_LENGTHS])] ^= 1 << seed % 8
        return bytes(data), Expected(lines, excuses=("incomplete_file", "unread_ink"))
    return bytes(data), Expected(lines)

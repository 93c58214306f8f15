"""One HTML file, needing nothing else, that shows each page with its boxes beside the result."""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

import msgspec

from appliance.document import Block, Document, Page
from appliance.intake.scan import Scan
from appliance.pixels import resized
from appliance.render.notices import notice
from appliance.render.pictures import encode_jpeg, picture_of
from appliance.render.viewer import FOLDER, build_shell
from appliance.text.doubt import words_in

_PICTURE_PIXELS = 4_000_000  # A4 at 200 dpi, on which small print can be enlarged
_LONGEST_SIDE = 16_000  # browsers draw nothing longer
_QUALITY = 65


def render(document: Document, source: Path, password: str | None) -> Iterator[str]:
    blocks = (block for page in document.pages for block in page.blocks)
    formulas = any(block.latex or block.text.count("$") > 1 for block in blocks)
    shell = build_shell(source.name, [FOLDER / "file_view.js"], formulas, "img-src data:")
    shown = {
        "file": msgspec.structs.replace(document, pages=list(map(_lighten, document.pages))),
        "notices": {page.index: notice(page, document) for page in document.pages},
    }
    text = msgspec.json.encode(shown).decode().replace("<", r"\u003c")
    yield f'{shell.head}<script type="application/json" id="result">{text}</script>\n{shell.script}'
    for page in document.pages:
        if scan := picture_of(page, source, password):
            yield f'<script type="text/plain" id="picture-{page.index}">{_encode(scan)}</script>\n'
    yield "</body></html>\n"


def _lighten(page: Page) -> Page:
    """Lines and words are nine tenths of a page, and the viewer needs them only for doubts."""

    def lighten(block: Block) -> Block:
        needed = any(word.doubtful for word in words_in(block))
        return block if needed else msgspec.structs.replace(block, lines=[])

    return msgspec.structs.replace(page, blocks=list(map(lighten, page.blocks)))


def _encode(scan: Scan) -> str:
    rows, columns = scan.pixels.shape[:2]
    scale = min(1, (_PICTURE_PIXELS / (rows * columns)) ** 0.5, _LONGEST_SIDE / max(rows, columns))
    small = resized(scan.pixels, max(1, round(columns * scale)), max(1, round(rows * scale)))
    return b64encode(encode_jpeg(small, _QUALITY)).decode()

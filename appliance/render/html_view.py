"""One HTML file, needing nothing else, that shows each page with its boxes beside the result."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path

from appliance.document import BBox, Document, Field, Page
from appliance.intake.scan import Scan
from appliance.pixels import resized
from appliance.render.contents import table_numbers
from appliance.render.html_blocks import block_html, doubtful_words
from appliance.render.notices import field_text, notice
from appliance.render.pictures import jpeg, picture_of
from appliance.text.table_markup import table_html

_PICTURE_PIXELS = 3_000_000  # sharp across half of a large screen, at some 300 kB a page
_LONGEST_SIDE = 16_000  # browsers draw nothing longer
_QUALITY = 70


def render(document: Document, source: Path, password: str | None) -> Iterator[str]:
    assets = files("appliance.render")
    script, style = ((assets / f"html_view.{kind}").read_text("utf-8") for kind in ("js", "css"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"  # noqa: E501
    yield f"""<!DOCTYPE html>
<html><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(source.name)}</title><style>{style}</style></head><body>
{_toolbar(document, source.name)}<main>
"""
    joined = table_numbers(document)
    for page in document.pages:
        yield _page(page, picture_of(page, source, password), document, joined)
    for number, table in enumerate(document.tables):
        links = " ".join(_page_link(index, "") for index, _ in table.parts)
        yield (
            f'<section id="table-{number}"><header><h2>Joined table {number + 1}</h2>{links}'
            f'</header><div class="joined">{table_html(table.cells)}</div></section>\n'
        )
    yield f"</main><script>{script}</script></body></html>\n"


def _toolbar(document: Document, name: str) -> str:
    links = [
        _page_link(page.index, "failed" if page.status == "error" else "flagged")
        for page in document.pages
        if notice(page, document)
    ]
    if doubts := len({reason.field for reason in document.reasons} & document.fields.keys()):
        links.append(f'<a class="chip flagged" href="#fields">{_counted(doubts, "field")}</a>')
    verdict = "To check: " + " ".join(links) if links else _chip("nothing to review", "good")
    return (
        f"<nav><h1>{escape(name)}</h1>{_chip(_counted(len(document.pages), 'page'))}"
        f'<span class="verdict">{verdict}</span>'
        '<label><input type="checkbox" id="boxes" checked> Boxes</label>'
        '<label><input type="checkbox" id="order"> Reading order</label></nav>'
    )


def _page(
    page: Page, scan: Scan | None, document: Document, joined: dict[tuple[int, int], int]
) -> str:
    warning = notice(page, document)
    tone = "failed" if page.status == "error" else "flagged"
    banner = f'<p class="notice {tone}">{escape(warning)}</p>' if warning else ""
    result = _fields(document) if page is document.pages[0] else ""
    result += "".join(
        block_html(block, _key(page, position), joined.get((page.index, position)))
        for position, block in enumerate(page.blocks)
    )
    picture = _picture(page, scan, document) if scan else ""
    return (
        f'<section id="page-{page.index + 1}"><header><h2>Page {page.index + 1}</h2>'
        f"{''.join(map(_chip, _facts(page)))}</header>{banner}"
        f'<div class="sides"><div class="picture">{picture}</div>'
        f'<div class="result">{result}</div></div></section>\n'
    )


def _facts(page: Page) -> Iterator[str]:
    if page.status == "blank":
        yield "blank"
    if page.status == "ok":
        yield f"confidence {page.confidence:.0%}"
        yield "the PDF's own text" if page.source == "pdf_text" else f"{page.engine} engine"
    if page.rotation:
        yield f"turned {page.rotation}°"
    if round(page.skew, 1):
        yield f"skew {page.skew:.1f}°"
    if page.mirrored:
        yield "mirrored"
    yield from page.notes


def _fields(document: Document) -> str:
    entries = "".join(
        _field(name, field, f"f{number}")
        for number, (name, field) in enumerate(document.fields.items())
    )
    return f'<dl class="fields" id="fields">{entries}</dl>' if entries else ""


def _field(name: str, field: Field, key: str) -> str:
    value = field_text(field)
    doubt = "" if field.status == "ok" else f" <small>{field.status}</small>"
    return (
        f'<div class="{field.status}" data-key="{key}" title="{escape(field.reason or field.raw)}">'
        f"<dt>{escape(name.replace('_', ' '))}</dt><dd>{escape(value)}{doubt}</dd></div>"
    )


def _picture(page: Page, scan: Scan, document: Document) -> str:
    """The client's own image and boxes, turned together so that they can be read."""
    width, height = scan.size
    rows, columns = scan.pixels.shape[:2]
    scale = min(1, (_PICTURE_PIXELS / (rows * columns)) ** 0.5, _LONGEST_SIDE / max(rows, columns))
    small = resized(scan.pixels, max(1, round(columns * scale)), max(1, round(rows * scale)))
    shapes = [
        _rect(block.bbox, f'class="{block.type}" data-key="{_key(page, position)}"')
        for position, block in enumerate(page.blocks)
    ]
    shapes += [
        _rect(cell.bbox, f'class="cell" data-key="{_key(page, position)}-{cell.row}-{cell.column}"')
        for position, block in enumerate(page.blocks)
        for cell in block.cells
    ]
    shapes += [
        _rect(word.bbox, 'class="doubt"') for block in page.blocks for word in doubtful_words(block)
    ]
    shapes += [
        _rect(field.bbox, f'class="field" data-key="f{number}"')
        for number, field in enumerate(document.fields.values())
        if field.bbox and field.page == page.index
    ]
    path = " ".join(
        f"{(b.bbox[0] + b.bbox[2]) // 2},{(b.bbox[1] + b.bbox[3]) // 2}" for b in page.blocks
    )
    across, down = (height, width) if page.rotation % 180 else (width, height)
    turn = f"rotate({page.rotation}) translate({-width / 2} {-height / 2})"
    return (
        f'<svg viewBox="{-across / 2} {-down / 2} {across} {down}" role="img"'
        f' aria-label="Page {page.index + 1}"><g transform="{turn}">'
        f'<image width="{width}" height="{height}" preserveAspectRatio="none"'
        f' href="data:image/jpeg;base64,{b64encode(jpeg(small, _QUALITY)).decode()}"/>'
        f'{"".join(shapes)}<polyline points="{path}"/></g></svg>'
    )


def _rect(box: BBox, attributes: str) -> str:
    x0, y0, x1, y1 = box
    return f'<rect {attributes} x="{x0}" y="{y0}" width="{x1 - x0}" height="{y1 - y0}"/>'


def _key(page: Page, position: int) -> str:
    return f"b{page.index}-{position}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _chip(text: str, tone: str = "") -> str:
    return f'<span class="chip {tone}">{escape(text)}</span>'


def _page_link(index: int, tone: str) -> str:
    return f'<a class="chip {tone}" href="#page-{index + 1}">page {index + 1}</a>'

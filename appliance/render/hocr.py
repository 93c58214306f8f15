"""hOCR 1.2, as XHTML."""

from collections.abc import Iterator
from html import escape

from appliance.document import BBox, Block, Document, Line, Page
from appliance.render.contents import placed_lines, table_numbers
from appliance.render.notices import notice
from appliance.text.spacing import spaced_words

_AREAS = {
    "table": "ocr_table",
    "figure": "ocr_image",
    "formula": "ocr_display",
    "header": "ocr_header",
    "footer": "ocr_footer",
    "caption": "ocr_caption",
}
_CLASSES = ["ocr_page", "ocr_carea", *_AREAS.values(), "ocr_par", "ocr_line", "ocrx_word"]


def render(document: Document, name: str) -> Iterator[str]:
    yield f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>{escape(name)}</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="pagebox"/>
<meta name="ocr-number-of-pages" content="{len(document.pages)}"/>
<meta name="ocr-capabilities" content="{" ".join(_CLASSES)} ocrp_wconf ocrp_cflow"/>
</head>
<body>
"""
    joined = table_numbers(document)
    for page in document.pages:
        yield _render_page_opening(page, notice(page, document))
        for position, block in enumerate(page.blocks):
            yield _render_block(block, page, position, joined.get((page.index, position)))
        yield "</div>\n"
    yield "</body>\n</html>\n"


def _render_page_opening(page: Page, warning: str | None) -> str:
    title = (
        f"{_bbox((0, 0, page.width, page.height))}; ppageno {page.index}; x_status {page.status}"
    )
    if page.review:
        title += f"; x_review {' '.join(page.review)}"
    # An attribute, so that tools which collect the page's text do not take the notice for it.
    extra = f' data-notice="{escape(warning)}"' if warning else ""
    return f'<div class="ocr_page" id="page_{page.index}" title="{title}"{extra}>\n'


def _render_block(block: Block, page: Page, position: int, joined_table: int | None) -> str:
    title = f"{_bbox(block.bbox)}; x_type {block.type}"
    if joined_table is not None:
        title += f'; cflow "table_{joined_table}"'
    lines = "".join(_render_line(line, page) for line in placed_lines(block))
    return (
        f'<div class="{_AREAS.get(block.type, "ocr_carea")}" id="block_{page.index}_{position}"'
        f' title="{escape(title)}">\n'
        f'<p class="ocr_par" title="{_bbox(block.bbox)}">\n{lines}</p>\n</div>\n'
    )


def _render_line(line: Line, page: Page) -> str:
    words = "".join(
        f'<span class="ocrx_word" title="{_bbox(word.bbox)}; x_wconf {100 * word.confidence:.0f}">'
        f"{escape(word.text)}</span>{space}"
        for word, space in spaced_words(line)
    )
    angle = f"; textangle {page.rotation}" if page.rotation else ""
    return f'<span class="ocr_line" title="{_bbox(line.bbox)}{angle}">{words}</span>\n'


def _bbox(box: BBox) -> str:
    return "bbox " + " ".join(map(str, box))

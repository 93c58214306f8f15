"""A pipeline whose files are results in JSON, of which it draws the pictures, and such results."""

import io
from collections.abc import Iterable
from pathlib import Path

import msgspec
from PIL import Image, ImageDraw, ImageFont

from appliance.document import (
    Block,
    Cell,
    Document,
    Extent,
    Field,
    Line,
    Page,
    Subdocument,
    Summary,
    VerdictReason,
    Word,
)
from appliance.options import Options
from appliance.protocol.status import Runtime
from appliance.service.tasks import Setup
from appliance.text.table_markup import table_html, table_text

NAME = "tests.support.drawn_pages:DrawnPages"
SIZE = (800, 1000)


def line(text, row, doubtful=(), **more):
    words, left, top = [], 40, 40 + 50 * row
    for word in text.split():
        words.append(
            Word(word, (left, top, left + 14 * len(word), top + 26), 0.9, word in doubtful)
        )
        left = words[-1].bbox[2] + 14
    box = (40, top, words[-1].bbox[2], top + 26)
    return Block(
        more.pop("type", "text"), box, text, 0.9, lines=[Line(text, box, 0.9, words)], **more
    )


def table(rows, row, doubtful=()):
    width, top = 720 // len(rows[0]), 40 + 50 * row
    cells = [
        Cell(
            r,
            c,
            text,
            (40 + width * c, top + 40 * r, 40 + width * (c + 1), top + 40 * (r + 1)),
            0.9,
        )
        for r, texts in enumerate(rows)
        for c, text in enumerate(texts)
    ]
    for cell in cells:
        cell.header = not cell.row
    lines = [
        Line(c.text, c.bbox, 0.9, [Word(c.text, c.bbox, 0.9, c.text in doubtful)]) for c in cells
    ]
    box = (40, top, *cells[-1].bbox[2:])
    return Block(
        "table", box, table_text(cells), 0.9, lines=lines, html=table_html(cells), cells=cells
    )


def page(index, *blocks, **more):
    return Page(index, "ok", *SIZE, confidence=0.9, blocks=list(blocks), **more)


def field_on(held, raw, type="amount", status="ok", **more):
    """A field read from the last word of the page that is spelt so."""
    words = [word for block in held.blocks for one in block.lines for word in one.words]
    bbox = [word.bbox for word in words if word.text == raw][-1]
    more = {"value": raw, "reason": None if status == "ok" else "it may be misread"} | more
    return Field(raw=raw, status=status, page=held.index, bbox=bbox, type=type, **more)


def invoice(number="A-1"):
    """Its total is in doubt, its date is ambiguous and its seller is missing."""
    items = table([["Item", "Qty", "Price", "Amount"], ["Shelf", "4", "20.00", "80.00"]], 3)
    texts = (f"Invoice {number}", "Date 03/04/2025")
    sums = (line("Subtotal 80.00", 6), line("Tax 16.00", 7), line("Total 96.00", 8))
    first = page(0, *(line(text, row) for row, text in enumerate(texts)), items, *sums)
    days = ["2025-04-03", "2025-03-04"]
    fields = {
        "number": field_on(first, number, "code", required=True),
        "total": field_on(first, "96.00", status="doubtful", required=True),
        "date": field_on(first, "03/04/2025", "date", "ambiguous", value=None, candidates=days),
        "seller": Field(None, "", "missing", type="name", required=True),
        "subtotal": field_on(first, "80.00"),
        "tax": field_on(first, "16.00"),
    }
    item = {
        "description": field_on(first, "Shelf", "text"),
        "quantity": field_on(first, "4", "number"),
        "unit_price": field_on(first, "20.00"),
        "amount": msgspec.structs.replace(field_on(first, "80.00"), bbox=items.cells[-1].bbox),
    }
    reasons = [
        VerdictReason("field_in_doubt", "`total` is doubtful", 0, "total"),
        VerdictReason("field_missing", "`seller` was not found", 0, "seller"),
    ]
    held = {"verdict": "review", "reasons": reasons, "flagged_pages": [0], "kind": "invoice"}
    return Document(pages=[first], fields=fields, line_items=[item], **held)


def note(*texts):
    """A page for each text, in which words with a question mark are doubtful."""
    pages = [
        page(index, line(text, 0, [word for word in text.split() if "?" in word]))
        for index, text in enumerate(texts)
    ]
    for one in pages:
        one.review = ["low_confidence"] * ("?" in one.blocks[0].text)
    return Document(pages=pages, flagged_pages=[one.index for one in pages if one.review])


def _gather(extents, reasons=()):
    documents = [
        Subdocument(
            pages=extent.pages,
            kind=extent.kind or "invoice",
            fields={"number": Field(f"from {extent.pages}", "", "ok")},
            reasons=[reason for reason in reasons if reason.page in extent.pages],
        )
        for extent in extents
    ]
    for document in documents:
        document.verdict = "review" if document.reasons else "accepted"
    return documents


def stack(*groups, unsure):
    """Documents of the pages given, with a cut in doubt on the page `unsure`."""
    owner = next(at for at, group in enumerate(groups) if unsure in group)
    reasons = [VerdictReason("unsure_cut", "it may be two documents", unsure, document=owner)]
    return Document(
        pages=[page(index, line(f"Sheet {index}", 0)) for group in groups for index in group],
        documents=_gather([Extent(pages=group) for group in groups], reasons),
        verdict="review",
        reasons=reasons,
        flagged_pages=[unsure],
    )


def draw(shown: Page) -> Image.Image:
    image, font = Image.new("L", (shown.width, shown.height), 255), ImageFont.load_default(22)
    for word in (word for block in shown.blocks for one in block.lines for word in one.words):
        ImageDraw.Draw(image).text(word.bbox[:2], word.text, 0, font)
    return image


def as_file(document: Document) -> bytes:
    """The summary travels on the first page, since pages are all that a pipeline finishes from."""
    copy = msgspec.json.decode(msgspec.json.encode(document), type=Document)
    summary = {name: getattr(copy, name) for name in Summary.__struct_fields__}
    copy.pages[0].form_values = {"summary": msgspec.json.encode(summary).decode()}
    return msgspec.json.encode(copy.pages)


class DrawnPages:
    def __init__(self, setup: Setup) -> None:
        self.runtime = Runtime("", "drawn pages", "no device", {}, {})

    def check_options(self, options: Options) -> None:
        pass

    def count_pages(self, path: Path, options: Options) -> int:
        return len(msgspec.json.decode(path.read_bytes()))

    def read_page(self, path: Path, index: int, options: Options) -> Page:
        if options.rotation is not None:
            width, height = Image.open(path).size
            text = f"turned {options.rotation} at {width}x{height}"
            return page(0, line(text, 0), rotation=options.rotation)
        return msgspec.json.decode(path.read_bytes(), type=list[Page])[index]

    def picture(self, path: Path, index: int, options: Options) -> bytes:
        draw(self.read_page(path, index, options)).save(encoded := io.BytesIO(), "JPEG")
        return encoded.getvalue()

    def finish_document(self, pages: Iterable[Page], options: Options) -> Summary:
        first = next(iter(pages))
        stated = "{}" if first.rotation else first.form_values["summary"]
        return msgspec.json.decode(stated, type=Summary)

    def regroup(self, pages: Iterable[Page], options: Options, extents: list[Extent]) -> Summary:
        return Summary(documents=_gather(extents))

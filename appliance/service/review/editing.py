"""Puts a person's edits into a held page."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from appliance.document import BBox, Block, Field
from appliance.protocol.review import Edits, HeldPage
from appliance.service.errors import BadRequestError
from appliance.text.table_markup import table_html, table_text

Key = TypeVar("Key")
Value = TypeVar("Value")

DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class _Change:
    bbox: BBox
    before: str
    after: str

    def removes(self, field: Field) -> bool:
        """Whether the text that the field was read from is gone."""
        if not field.bbox:
            return False
        (x0, y0, x1, y1), (left, top, right, bottom) = field.bbox, self.bbox
        inside = left <= (x0 + x1) / 2 <= right and top <= (y0 + y1) / 2 <= bottom
        # As a whole number: 7.00 is not in 17.00.
        raw = r"(?<!\d)" + r"\s*".join(map(re.escape, field.raw.split())) + r"(?!\d)"
        return inside and len(re.findall(raw, self.after)) < len(re.findall(raw, self.before))


def apply_edits(held: HeldPage, edits: Edits) -> None:
    """Approval vouches for the whole page, so what was not changed loses its flags too."""
    blocks = dict(enumerate(held.page.blocks))
    changes: list[_Change] = []
    for position, text in edits.blocks.items():
        block = _at(blocks, position, "block")
        changes.append(_Change(block.bbox, block.text, text))
        _rewrite(block, text)
    for position, texts in edits.cells.items():
        table = _at(blocks, position, "block")
        for number, text in texts.items():
            cell = _at(dict(enumerate(table.cells)), number, "cell")
            changes.append(_Change(cell.bbox, cell.text, text))
            cell.text, cell.confidence, cell.runs = text, 1.0, []
        if texts:
            table.html, table.text = table_html(table.cells), table_text(table.cells)
            table.lines = []
    for number in edits.line_items:
        _at(held.line_items, number, "line item")
    _settle(held.fields, edits.fields, changes)
    for number, item in held.line_items.items():
        _settle(item, edits.line_items.get(number, {}), changes)
    held.page.review, held.page.doubts = [], []
    for block in held.page.blocks:
        block.review = []
        for word in (word for line in block.lines for word in line.words):
            word.doubtful = False


def _at(things: Mapping[Key, Value], key: Key, what: str) -> Value:
    if key not in things:
        raise BadRequestError(f"this page has no {what} {key!r:.60}")
    return things[key]


def _rewrite(block: Block, text: str) -> None:
    """Lines and words go, since their boxes no longer match the text."""
    if block.cells:
        raise BadRequestError("a table is corrected cell by cell")
    block.text, block.confidence, block.lines, block.runs = text, 1.0, [], []
    if block.type == "formula":
        block.latex = text


def _settle(fields: dict[str, Field], values: dict[str, str], changes: list[_Change]) -> None:
    for name, value in values.items():
        field = _at(fields, name, "field")
        _check_form(name, field, value)
        field.value, field.status = value or None, "ok" if value else "missing"
        field.confidence, field.candidates, field.reason = 1.0, [], None
    for name, field in fields.items():
        if name not in values and any(change.removes(field) for change in changes):
            raise BadRequestError(f"`{name}` was read from text that you changed: correct it too")
        if field.status in ("ok", "missing"):
            continue
        if field.value is None:
            raise BadRequestError(f"`{name}` is {field.status}: give its value, or an empty one")
        field.status, field.candidates, field.reason = "ok", [], None


def _check_form(name: str, field: Field, value: str) -> None:
    """A client may rely on an amount or a date keeping its form."""
    if value and field.type in ("amount", "number") and not DECIMAL.fullmatch(value):
        raise BadRequestError(f"write `{name}` as a plain decimal, such as 1234.56")
    if value and field.type == "date" and not _is_date(value):
        raise BadRequestError(f"write `{name}` as a date, such as 2027-01-31")


def _is_date(text: str) -> bool:
    try:
        return datetime.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False

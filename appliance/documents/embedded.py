"""An embedded invoice, held against the print: a person sees the one, and a program the other."""

import re
from collections.abc import Iterator
from decimal import Decimal

from appliance.document import (
    DOUBTED_CONFIDENCE,
    EmbeddedInvoice,
    Field,
    Summary,
    VerdictReason,
)
from appliance.fields.matching.labels import key_of
from appliance.fields.passage import Passage, locate_field
from appliance.fields.profile import NUMERIC, Items, Profile, ValueType, blank_field
from appliance.fields.text import DocumentText
from appliance.fields.values.currencies import list_iso_codes
from appliance.fields.values.names import strip_legal_form

_LIKELY = 0.8  # a printed value this sure stands against the embedded one, wherever that is printed
_ALWAYS_HELD = ("iban", "currency", "tax", "total")  # a dispute over these holds, required or not


def hold_against_print(
    summary: Summary, invoice: EmbeddedInvoice, text: DocumentText, profile: Profile
) -> Iterator[VerdictReason]:
    """Confirm or dispute each field by the embedded invoice, which had no part in reading it."""
    printed = _PrintedValues(text, either_sign=invoice.kind == "credit_note")
    for name, value in invoice.fields.items():
        if rule := profile.fields.get(name):
            found = summary.fields.get(name) or blank_field(rule.type)
            field = summary.fields[name] = printed.reconcile(found, rule.type, value)
            if field.status == "ambiguous" and name in _ALWAYS_HELD:
                message = f"the embedded invoice and the print differ in `{name}`"
                yield VerdictReason("embedded_differs", message, field.page or 0, name)
    if profile.items and profile.items.key == "amount" and invoice.line_items:
        _reconcile_items(summary, invoice.line_items, profile.items, printed)


def _reconcile_items(
    summary: Summary, stated: list[dict[str, str]], items: Items, printed: "_PrintedValues"
) -> None:
    """The embedded items replace printed ones only where those are in doubt."""
    amounts = [row["amount"] for row in summary.line_items]
    pairs = zip(amounts, stated, strict=False)
    same = all(printed.agrees("amount", cell.value, item["amount"]) for cell, item in pairs)
    if same and len(amounts) == len(stated):
        for cell in amounts:
            cell.confirm(cell.value)
    elif not amounts or any(cell.status != "ok" for cell in amounts):
        summary.line_items = [
            {
                name: printed.reconcile(blank_field(column.type), column.type, item[name])
                for name, column in items.columns.items()
                if name in item
            }
            for item in stated
        ]


class _PrintedValues:
    def __init__(self, text: DocumentText, either_sign: bool) -> None:
        self._text, self._either_sign = text, either_sign
        self._places: dict[ValueType, dict[object, tuple[str, Passage]]] = {}

    def reconcile(self, field: Field, kind: ValueType, stated: str) -> Field:
        readings = [field.value] if field.value else field.candidates
        if agreed := [reading for reading in readings if self.agrees(kind, reading, stated)]:
            field.confirm(stated if kind in ("name", "code", "currency") else agreed[0])
            return field
        place = self._locate(kind, stated)
        if place and (not readings or (field.status != "ok" and field.confidence < _LIKELY)):
            value, passage = place
            locate_field(field, passage)
            field.confirm(value)
            return field
        field.confidence = DOUBTED_CONFIDENCE
        if readings:
            field.mark_ambiguous([*readings, stated], "the embedded invoice gives another value")
        else:
            field.value, field.status = stated, "doubtful"
            field.reason = "only the embedded invoice gives it"
        return field

    def agrees(self, kind: ValueType, reading: str | None, stated: str) -> bool:
        if kind == "currency" and reading:
            return stated in list_iso_codes(reading)  # it may be a symbol that several share
        return reading is not None and self._key(kind, reading) == self._key(kind, stated)

    def _key(self, kind: ValueType, value: str) -> object:
        if kind in NUMERIC:
            return abs(Decimal(value)) if self._either_sign else Decimal(value)
        return key_of(strip_legal_form(value) if kind == "name" else value)

    def _locate(self, kind: ValueType, stated: str) -> tuple[str, Passage] | None:
        if kind in ("name", "text", "code"):
            words = re.findall(r"\w+", strip_legal_form(stated) if kind == "name" else stated)
            spelt = re.compile(r"(?i)(?<!\w)" + r"\W{0,3}".join(words) + r"(?!\w)")
            matches = ((row, spelt.search(row.text)) for row in self._text.rows if words)
            return next(((stated, row[m.start() : m.end()]) for row, m in matches if m), None)
        if kind not in self._places:
            self._places[kind] = {
                self._key(kind, reading): (reading, row[mention.start : mention.end])
                for row in self._text.rows
                for mention in self._text.values.find(kind, row.text)
                for reading in mention.readings
            }
        return self._places[kind].get(self._key(kind, stated))

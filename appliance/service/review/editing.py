"""Makes a person's changes in held documents, and finds where these now contradict themselves."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from appliance.document import BBox, Field, Page, Subdocument
from appliance.documents.reasons import revise_reasons
from appliance.protocol.review import Audit, Change, Objection
from appliance.service.errors import BadRequestError
from appliance.service.review.agreement import find_fault_in_form, removes, shows
from appliance.service.review.rewording import Holder, add_row, holds_centre, reword, track_edit

Thing = TypeVar("Thing")

_TEXT = re.compile(r"(text|row)/(\d+)/(\d+)(?:/(\d+))?")
_FIELD = re.compile(r"fields/(\d+)/(.+)")
_ROW_FIELD = re.compile(r"(line_items|taxes)/(\d+)/(\d+)/(.+)")


def _get_item(things: Sequence[Thing], position: str, what: str) -> Thing:
    if int(position) >= len(things):
        raise BadRequestError(f"there is no {what} {position}")
    return things[int(position)]


def _rename_currency(document: Subdocument, old: str | None, new: str | None) -> None:
    for fields in (document.fields, *document.line_items, *document.taxes):
        for field in fields.values():
            if field.type == "amount" and field.value and field.currency == old:
                field.currency = new


class WorkingCopy:
    """Applies changes to documents in place. Pages are loaded only when they are needed."""

    def __init__(
        self,
        documents: list[Subdocument],
        audits: list[Audit],
        indices: Collection[int],
        load_page: Callable[[int], Page],
    ) -> None:
        self.documents = documents
        self.changed_pages: dict[int, Page] = {}
        self.earlier_fields: dict[str, Field] = {}  # by place, of those that the person gave
        self._earlier_texts: dict[str, str] = {}
        self._touched: set[tuple[int, BBox]] = set()  # the page and the box of each of those
        self._lengthened: dict[str, tuple[int, BBox]] = {}  # tables with a new row, by place
        self._item_count = sum(len(document.line_items) for document in documents)
        self._audits = audits
        self._indices = indices
        self._load_page = load_page

    def apply(self, change: Change) -> None:
        if found := _TEXT.fullmatch(change.place):
            self._change_text(change, *found.groups())
            return
        field = self._find_field(change.place)
        self.earlier_fields.setdefault(change.place, replace(field))
        field.value = change.text.strip() or None
        field.status = "ok" if field.value else "missing"
        field.confidence, field.candidates, field.reason = 1.0, [], None
        if self.earlier_fields[change.place].status == "missing":
            field.raw = field.value or ""

    def find_objections(self, ask_about_text: bool = True) -> list[Objection]:
        """Where fields and text contradict each other.

        Called once, after the last change. Each field's `raw` then follows the text.
        """
        objections = []
        for place, name, field in self._list_fields():
            if place in self.earlier_fields and (fault := find_fault_in_form(name, field)):
                objections.append(Objection(place, fault))
            elif field.value and field.subtype != "currency":  # a code, where the print has a sign
                objections += self._hold_against_text(place, name, field, ask_about_text)
        return objections + list(self._hold_rows_against_items())

    def find_open_fields(self) -> list[Objection]:
        return [
            Objection(place, f"`{name}` is {field.status}: give its value, or an empty one")
            for place, name, field in self._list_fields()
            if self._is_in_sight(field) and field.status != "missing" and field.value is None
        ]

    def list_corrected(self, number: int) -> list[str]:
        """The fields of one document that have a new value."""
        return [
            name
            for name, field in self.documents[number].fields.items()
            if self.earlier_fields.get(f"fields/{number}/{name}", field).value != field.value
        ]

    def drop_emptied_rows(self) -> None:
        for document in self.documents:
            for rows in (document.line_items, document.taxes):
                rows[:] = [row for row in rows if any(f.status != "missing" for f in row.values())]

    def vouch(self, held: list[int]) -> None:
        """Clear the flags of the `held` pages: approval covers what was not changed too."""
        for _, _, field in self._list_fields():
            if self._is_in_sight(field) and field.status != "missing":
                field.status, field.candidates, field.reason = "ok", [], None
        for number, document in enumerate(self.documents):
            self._follow_corrections(number, document)
            for index in held:
                document.reasons = revise_reasons(
                    document.reasons, document.fields, document.line_items, index
                )
        for page in map(self._open_page, held):
            page.review, page.doubts = [], []
            for block in page.blocks:
                block.review = []
                for box in block.checkboxes:
                    box.doubtful = False
                for word in (word for line in block.lines for word in line.words):
                    word.doubtful = False

    def _follow_corrections(self, number: int, document: Subdocument) -> None:
        """What was derived from a field does not outlast its value."""
        corrected = self.list_corrected(number)
        retaxed = any(place.startswith(f"taxes/{number}/") for place in self.earlier_fields)
        if "tax" in corrected and not retaxed:
            document.taxes.clear()  # they were chosen to add up to the old value
        for name in corrected:
            if document.fields[name].subtype == "currency":
                old = self.earlier_fields[f"fields/{number}/{name}"].value
                _rename_currency(document, old, document.fields[name].value)
        own = (document.fields[name] for name in corrected if not name.startswith("buyer"))
        if any(field.type == "name" or field.subtype in ("iban", "tax_id") for field in own):
            document.supplier = None

    def _is_in_sight(self, field: Field) -> bool:
        return field.page is None or field.page in self._indices

    def _open_page(self, index: int) -> Page:
        if index not in self._indices:
            raise BadRequestError(f"page {index} of this document is not held")
        if index not in self.changed_pages:
            self.changed_pages[index] = self._load_page(index)
        return self.changed_pages[index]

    def _change_text(self, change: Change, what: str, index: str, at: str, part: str) -> None:
        page = self._open_page(int(index))
        block = _get_item(page.blocks, at, "block")
        if what == "row":
            add_row(block, int(part or 0))
            self._lengthened[f"text/{index}/{at}"] = page.index, block.bbox
            return
        holder: Holder = _get_item(block.cells, part, "cell") if part else block
        self._earlier_texts.setdefault(change.place, holder.text)
        self._touched.add((page.index, holder.bbox))
        reword(page, block, holder, change.text)

    def _find_field(self, place: str) -> Field:
        """One that the profile knows and the document lacks is added, and so is a next row."""
        if found := _FIELD.fullmatch(place):
            number, name = found.groups()
            fields = _get_item(self.documents, number, "document").fields
            blanks = self._audits[int(number)].blank_fields
        elif found := _ROW_FIELD.fullmatch(place):
            table, number, row, name = found.groups()
            rows = getattr(_get_item(self.documents, number, "document"), table)
            blanks = self._audits[int(number)].blank_item if table == "line_items" else {}
            if blanks and int(row) == len(rows):
                rows.append({})
            fields = _get_item(rows, row, "line item")
        else:
            raise BadRequestError(f"there is no place {place!r:.60}")
        if name not in fields and name not in blanks:
            raise BadRequestError(f"there is no field {name!r:.60}")
        return fields.get(name) or fields.setdefault(name, replace(blanks[name]))

    def _list_fields(self) -> Iterator[tuple[str, str, Field]]:
        for number, document in enumerate(self.documents):
            groups = [(f"fields/{number}", document.fields)]
            for table in ("line_items", "taxes"):
                rows = enumerate(getattr(document, table))
                groups += [(f"{table}/{number}/{row}", fields) for row, fields in rows]
            for group, fields in groups:
                yield from ((f"{group}/{name}", name, field) for name, field in fields.items())

    def _hold_against_text(
        self, place: str, name: str, field: Field, ask_about_text: bool
    ) -> Iterator[Objection]:
        """Object if a field and the text that it was read from no longer agree.

        A new value may mean that the text was misread, or that it was the wrong text. Only the
        person can say which, so the text is never changed for them.
        """
        earlier = self.earlier_fields.get(place)
        revalued = earlier and field.value != (
            earlier.value or next(iter(earlier.candidates), None)
        )
        near = (box for page, box in self._touched if page == field.page)
        if not (revalued or any(field.bbox and holds_centre(box, field.bbox) for box in near)):
            return
        if not (source := self._find_source(field)):
            return
        text_place, text = source
        before = self._earlier_texts.get(text_place)
        if reworded := before is not None and removes(before, text, field.raw):
            field.raw = track_edit(before or "", text, field.raw)
            if not earlier:
                yield Objection(
                    place, f"`{name}` was read from text that you changed: correct it too"
                )
                return
        if not (revalued or reworded) or shows(text, field):
            return
        if before is None and ask_about_text:
            message = f"`{name}` is now {field.value}, and was read here: correct this text too"
            suggestion = text.replace(field.raw, field.value or "", 1) if field.raw else None
            yield Objection(text_place, f"{message}, unless it is printed so", True, suggestion)
            return
        if reworded:
            yield Objection(place, f"`{name}` is {field.value}, but its text is {field.raw}", False)
        field.raw, field.bbox = field.value or "", None  # it no longer comes from there

    def _hold_rows_against_items(self) -> Iterator[Objection]:
        items = [item for document in self.documents for item in document.line_items]
        for place, (page, box) in self._lengthened.items():
            cells = (field for item in items for field in item.values() if field.page == page)
            listed = any(field.bbox and holds_centre(box, field.bbox) for field in cells)
            if listed and len(items) == self._item_count:
                yield Objection(place, "this table has a new row: add its line item too", False)

    def _find_source(self, field: Field) -> tuple[str, str] | None:
        """The place and the text of the smallest block or cell that the field lies in."""
        if not field.bbox or field.page is None or field.page not in self._indices:
            return None
        page = self.changed_pages.get(field.page) or self._load_page(field.page)
        holders: dict[str, Holder] = {}
        for at, block in enumerate(page.blocks):
            place = f"text/{page.index}/{at}"
            holders |= {f"{place}/{number}": cell for number, cell in enumerate(block.cells)}
            if not block.cells:
                holders[place] = block
        around = [
            ((x1 - x0) * (y1 - y0), place, holder.text)
            for place, holder in holders.items()
            for x0, y0, x1, y1 in [holder.bbox]
            if holds_centre(holder.bbox, field.bbox)
            # On a skewed page, the boxes of neighbours overlap.
            and "".join(field.raw.split()[:1]) in self._earlier_texts.get(place, holder.text)
        ]
        return min(around)[1:] if around else None

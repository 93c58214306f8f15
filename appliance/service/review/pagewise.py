"""`view` and `approve`: the review of one page, for programs and for the station of 0.1.0."""

from functools import partial

from appliance.document import Field, Subdocument, VerdictReason
from appliance.protocol.review import Audit, Change, Edits, HeldPage, Objection
from appliance.service.errors import BadRequestError, ConflictError, UnknownJobError
from appliance.service.review.editing import WorkingCopy
from appliance.service.review.store import CaseStore


class PageReview:
    def __init__(self, store: CaseStore, name: str, index: int) -> None:
        self.name, self.index, self.case = name, index, store.load(name)
        if index not in self.case.waiting or not (unit := self.case.find_unit(index)):
            raise UnknownJobError("this page is not waiting: it was approved, or its time is up")
        self.unit, self.documents = unit, self.case.documents_of(unit)
        self._store = store
        self.copy = WorkingCopy(
            self.documents[:1], [Audit()], [index], partial(store.read_page, name)
        )

    def view(self) -> HeldPage:
        document, index = self.documents[0], self.index
        items = {
            number: self._on_page(item)
            for number, item in enumerate(document.line_items)
            if any(field.page == index for field in item.values())
        }
        return HeldPage(
            self._store.read_page(self.name, index),
            self._store.read_picture(self.name, index),
            self._on_page(document.fields),
            items,
            [reason for reason in document.reasons if reason.page == index],
        )

    def edit(self, edits: Edits) -> None:
        text = f"text/{self.index}"
        changes = {f"{text}/{at}": new for at, new in edits.blocks.items()}
        for at, cells in edits.cells.items():
            changes |= {f"{text}/{at}/{number}": new for number, new in cells.items()}
        changes |= {f"fields/0/{name}": new for name, new in edits.fields.items()}
        for row, item in edits.line_items.items():
            changes |= {f"line_items/0/{row}/{name}": new for name, new in item.items()}
        for place, new in changes.items():
            self.copy.apply(Change(place, new))
        for place, field in self.copy.earlier_fields.items():
            if field.page not in (self.index, None):
                name = place.rpartition("/")[2]
                raise ConflictError(f"`{name}` belongs to another page, or was given there")
        if found := self.copy.find_objections(ask_about_text=False) + self.copy.find_open_fields():
            raise BadRequestError(found[0].message)
        # A field that is on no page is shown with each, and the next must not undo this.
        for name in edits.fields:
            if (field := self.documents[0].fields[name]).value:
                field.page = self.index

    def approve(self, imbalances: list[Objection]) -> None:
        """Store the page as approved.

        Nobody can be asked here about sums that the edits have upset, so the client is told.
        """
        document, case = self.documents[0], self.case
        self.copy.vouch([self.index])
        _doubt_sums(document, imbalances, self.index)
        case.replace_documents([self.unit], self.documents)
        case.release([self.index])
        case.approved = sorted([*case.approved, self.index])
        self._store.revise(self.name, case, self.unit.pages, [self.copy.changed_pages[self.index]])

    def _on_page(self, fields: dict[str, Field]) -> dict[str, Field]:
        return {name: field for name, field in fields.items() if field.page in (self.index, None)}


def _doubt_sums(document: Subdocument, imbalances: list[Objection], page: int) -> None:
    for imbalance in imbalances:
        name = imbalance.place.removeprefix("fields/0/")
        if field := document.fields.get(name):
            field.status, field.reason = "doubtful", imbalance.message
        document.reasons.append(VerdictReason("sums_differ", imbalance.message, page))

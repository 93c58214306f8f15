"""What a reviewer and a client exchange with the review queue."""

import msgspec

from appliance.document import Document, Field, Page, Reason, Verdict, VerdictReason


class Waiting(msgspec.Struct):
    ticket: str
    index: int
    review: list[Reason]
    seconds_left: int


class HeldPage(msgspec.Struct):
    """A page, with the document's fields that lie on it or on no page."""

    page: Page
    picture: bytes  # JPEG; stretch it to the page's `width` and `height`
    fields: dict[str, Field]
    line_items: dict[int, dict[str, Field]]
    reasons: list[VerdictReason] = []  # why this page is held


class Edits(msgspec.Struct, forbid_unknown_fields=True):
    """New text, by position in the page's `blocks`, a block's `cells` and `line_items`."""

    blocks: dict[int, str] = {}
    cells: dict[int, dict[int, str]] = {}
    fields: dict[str, str] = {}
    line_items: dict[int, dict[str, str]] = {}


class Corrections(msgspec.Struct):
    """The outcome so far. The job's other pages are not here, since the box has erased them."""

    waiting: list[int]
    pages: list[Page]  # the approved ones
    fields: dict[str, Field]
    line_items: list[dict[str, Field]]
    verdict: Verdict | None = None  # None if the job was held with no verdict
    reasons: list[VerdictReason] = []

    def apply(self, document: Document) -> Document:
        approved = {page.index: page for page in self.pages}
        values = {name: field.value for name, field in self.fields.items()}
        changed = {name for name, old in document.fields.items() if values.get(name) != old.value}
        renamed = any(document.fields[name].type == "name" for name in changed - {"buyer"})
        return msgspec.structs.replace(
            document,
            supplier=None if renamed else document.supplier,
            taxes=[] if "tax" in changed else document.taxes,
            verdict=self.verdict or "accepted",  # which any flag that is left overrules
            reasons=self.reasons,
            pages=[approved.get(page.index, page) for page in document.pages],
            flagged_pages=[index for index in document.flagged_pages if index not in approved],
            fields=self.fields,
            line_items=self.line_items,
        )

"""What a reviewer and a client exchange with the review queue."""

from typing import Annotated

import msgspec

from appliance.document import (
    Document,
    Field,
    Heading,
    Page,
    Reason,
    Subdocument,
    Verdict,
    VerdictReason,
)
from appliance.text.joined_tables import has_same_blocks, rejoin_tables

MAX_CHANGES = 5000  # to one document; each save makes them all again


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


class Queued(msgspec.Struct):
    """A document that waits. Papers that share one scan wait together."""

    ticket: str
    sender: str
    kind: str | None
    pages: int
    page: int  # the first that waits
    seconds_left: int
    taken: bool  # by another clerk


class Change(msgspec.Struct, forbid_unknown_fields=True):
    """New text for a place, which is one of these. Pages go by index, and the rest by position.

    text/PAGE/BLOCK, text/PAGE/BLOCK/CELL, fields/DOCUMENT/NAME,
    line_items/DOCUMENT/ROW/NAME, taxes/DOCUMENT/ROW/NAME,
    row/PAGE/BLOCK/ROW, which takes no text, and adds a row below that one
    """

    place: Annotated[str, msgspec.Meta(max_length=200)]
    text: str = ""


class Draft(msgspec.Struct, forbid_unknown_fields=True):
    """A clerk's work on a document so far."""

    revision: int  # of the document that it was begun on
    changes: Annotated[list[Change], msgspec.Meta(max_length=MAX_CHANGES)] = []  # oldest first
    seen: list[str] = []  # the station's own names for the doubts that are dealt with


class Objection(msgspec.Struct):
    """What stands in the way of approval."""

    place: str
    message: str
    firm: bool = True  # otherwise a clerk may overrule it, since print can be wrong too
    suggestion: str | None = None


class Audit(msgspec.Struct):
    """What its profile says of a document."""

    blank_fields: dict[str, Field] = {}
    blank_item: dict[str, Field] = {}
    imbalances: list[tuple[int | None, str, str]] = []  # line item or None, field, and message


class Preview(msgspec.Struct):
    """A document with a draft's changes made."""

    documents: list[Subdocument]
    pages: list[Page]  # those that were changed
    objections: list[Objection]
    decided: bool = False


class HeldDocument(msgspec.Struct):
    ticket: str
    sender: str
    documents: list[Subdocument]
    pages: list[Page]  # those that the box has kept
    audits: list[Audit]  # one for each of `documents`
    held: list[int]  # the pages that wait
    neighbours: list[list[int]] | None  # in a split stack, the pages before and after it
    draft: Draft
    preview: Preview


class Corrections(msgspec.Struct):
    """The outcome so far. The job's other pages are not here, since the box has erased them."""

    waiting: list[int]
    pages: list[Page]  # the approved ones
    fields: dict[str, Field]
    line_items: list[dict[str, Field]]
    verdict: Verdict | None = None  # None if the job was held with no verdict
    reasons: list[VerdictReason] = []
    rejected: list[int] = []  # pages that a person wants scanned again
    taxes: list[dict[str, Field]] = []
    supplier: str | None = None
    kind: str | None = None
    documents: list[Subdocument] = []
    revision: int = 0  # rises with all that a person does

    def apply(self, document: Document) -> Document:
        """A copy of the job's original `document`, with the corrections made."""
        replace = msgspec.structs.replace
        approved = {page.index: page for page in self.pages}
        flagged = {*document.flagged_pages, *self.waiting, *self.rejected} - approved.keys()
        pages = [approved.get(page.index) or replace(page) for page in document.pages]
        for page in pages:
            if page.index in flagged:
                page.mark_held()
        redone = {
            old.index
            for old, new in zip(document.pages, pages, strict=True)
            if not has_same_blocks(old, new)
        }
        return replace(
            document,
            kind=self.kind or document.kind,
            supplier=self.supplier,
            verdict=self.verdict or "accepted",  # which any flag that is left overrules
            reasons=self.reasons,
            pages=pages,
            flagged_pages=sorted(flagged),
            fields=self.fields,
            line_items=self.line_items,
            taxes=self.taxes,
            documents=self.documents or document.documents,
            tables=rejoin_tables(document, approved),
            outline=_revise_outline(document.outline, approved, redone),
            paragraphs=[parts for parts in document.paragraphs if redone.isdisjoint(dict(parts))],
        )


def _revise_outline(
    outline: list[Heading], approved: dict[int, Page], redone: set[int]
) -> list[Heading]:
    """An approved page gives its headings their text, and takes their levels from the outline."""
    kept = [msgspec.structs.replace(heading) for heading in outline if heading.page not in redone]
    for heading in kept:
        if page := approved.get(heading.page):
            block = page.blocks[heading.block]
            heading.text, block.level = block.text, heading.level
    kept += [
        Heading(index, position, block.level or 1, block.text)
        for index in redone
        for position, block in enumerate(approved[index].blocks)
        if block.type == "heading"
    ]
    return sorted(kept, key=lambda heading: (heading.page, heading.block))

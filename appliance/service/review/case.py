"""The record of one held job, and the units in which clerks take it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from appliance.document import Field, Reason, Subdocument, Summary, VerdictReason
from appliance.documents.reasons import derive_verdict
from appliance.options import Options


class Unit(NamedTuple):
    """What one clerk has at a time: a document, or the papers that share one scan."""

    first: int  # the page that its ticket names
    pages: list[int]
    positions: list[int]  # in the case's `documents`; none if the job was not split


class Case(msgspec.Struct):
    """The stored state of a held job. 0.1.0 wrote the keys that have no default."""

    v: Literal[1]
    key: str
    owner: str
    held: float  # the date, which may have been wrong
    waiting: dict[int, list[Reason]]
    approved: list[int]
    fields: dict[str, Field]
    line_items: list[dict[str, Field]]
    since: float = 0  # by the box's `Clock`
    reasons: list[VerdictReason] | None = None  # None if it was held before there were verdicts
    client: str = ""
    options: Options = Options()
    kind: str | None = None
    taxes: list[dict[str, Field]] = []
    supplier: str | None = None
    documents: list[Subdocument] = []
    context: list[int] = []  # pages that are kept to be looked at, and hold nothing up
    rejected: list[int] = []
    revision: int = 0
    revisions: dict[int, int] = {}  # by page: when its document last changed
    deciders: dict[int, str] = {}  # by page: the clerk, who alone may go back to it
    staged: list[int] = []  # the pages that the last revision wrote

    @property
    def kept(self) -> set[int]:
        return {*self.waiting, *self.approved, *self.rejected, *self.context}

    def list_units(self) -> list[Unit]:
        if not self.documents:
            return [Unit(0, sorted(self.kept), [])]
        units: dict[int, Unit] = {}
        for position, document in enumerate(self.documents):
            first = document.pages[0]
            units.setdefault(first, Unit(first, document.pages, [])).positions.append(position)
        loose = self.kept.difference(*(unit.pages for unit in units.values()))
        return sorted([*units.values(), *(Unit(page, [page], []) for page in loose)])

    def find_unit(self, page: int) -> Unit | None:
        return next((u for u in self.list_units() if page == u.first or page in u.pages), None)

    def revision_of(self, unit: Unit) -> int:
        return max(self.revisions.get(page, 0) for page in unit.pages)

    def documents_of(self, unit: Unit) -> list[Subdocument]:
        """The unit's documents. They share their fields with the case."""
        if unit.positions:
            return [self.documents[position] for position in unit.positions]
        reasons = [r for r in self.reasons or () if not self.documents or r.page == unit.first]
        whole = Subdocument(
            pages=unit.pages,
            kind=self.kind,
            verdict=derive_verdict(reasons),
            reasons=reasons,
            fields=self.fields,
            line_items=self.line_items,
            taxes=self.taxes,
            supplier=self.supplier,
        )
        return [whole]

    def replace_documents(self, units: list[Unit], documents: list[Subdocument]) -> None:
        """Put `documents` in the place of the units, which stand side by side."""
        for document in documents:
            document.reasons.sort(key=lambda reason: reason.page)
            document.verdict = derive_verdict(document.reasons)
        if positions := [position for unit in units for position in unit.positions]:
            self.documents[min(positions) : max(positions) + 1] = documents
            self._gather_reasons(r for r in self.reasons or () if r.document is None)
            return
        (whole,) = documents
        if self.documents:
            loose = (r for r in self.reasons or () if r.document is None)
            self._gather_reasons([*(r for r in loose if r.page != units[0].first), *whole.reasons])
            return
        self.fields, self.line_items = whole.fields, whole.line_items
        self.taxes, self.supplier = whole.taxes, whole.supplier
        if whole.reasons or self.reasons is not None:
            self.reasons = whole.reasons

    def _gather_reasons(self, loose: Iterable[VerdictReason]) -> None:
        covered = {page for document in self.documents for page in document.pages}
        reasons = [reason for reason in loose if reason.page not in covered]
        for position, document in enumerate(self.documents):
            for reason in document.reasons:
                reason.document = position
            reasons += document.reasons
        self.reasons = sorted(reasons, key=lambda reason: reason.page)

    def release(self, pages: Iterable[int]) -> None:
        """Take the pages out of every list, so that the caller may put them into one."""
        gone = set(pages)
        self.waiting = {page: why for page, why in self.waiting.items() if page not in gone}
        self.approved, self.rejected, self.context = (
            [page for page in listed if page not in gone]
            for listed in (self.approved, self.rejected, self.context)
        )


def choose_pages(summary: Summary) -> tuple[list[int], list[int]]:
    """The pages of a finished job that wait, and those that a clerk needs beside them."""
    failed = set(summary.failed_pages)
    held = {*summary.flagged_pages, *(reason.page for reason in summary.reasons)} - failed
    groups = (summary.fields, *summary.line_items) if held else ()
    context = {field.page for group in groups for field in group.values() if field.page is not None}
    for position, document in enumerate(summary.documents):
        if held.intersection(document.pages):  # a cut may have to move into either neighbour
            near = summary.documents[max(0, position - 1) : position + 2]
            context.update(*(one.pages for one in near))
    return sorted(held), sorted(context - held - failed)

"""What clerks do with held documents. One clerk has a document at a time."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from appliance.configuration import Configuration
from appliance.document import Extent, Page, Subdocument, VerdictReason
from appliance.documents.suppliers.layout_store import Approval
from appliance.protocol import messages
from appliance.protocol.keys import Keyring
from appliance.protocol.review import (
    Audit,
    Draft,
    HeldDocument,
    HeldPage,
    Objection,
    Preview,
    Queued,
)
from appliance.service.errors import (
    BadRequestError,
    ConfigurationError,
    ConflictError,
    UnknownJobError,
)
from appliance.service.review import rework
from appliance.service.review.case import Case, Unit
from appliance.service.review.editing import WorkingCopy
from appliance.service.review.pagewise import PageReview
from appliance.service.review.queue import ReviewQueue
from appliance.service.review.store import JobLabel
from appliance.worker.supervisor import Supervisor

# A station renews its lease every second. When one lapses, the draft is there for the next clerk.
LEASE_SECONDS = 10.0
_TAKEN = "another clerk has this document"


class Clerk(NamedTuple):
    name: str  # of one window of a station
    owner: str | None  # whose documents they see; None for a reviewer, who sees all
    teach: Callable[[Approval], None] | None = None


class Lease(NamedTuple):
    ticket: str
    until: float


class Opened(NamedTuple):
    name: str
    case: Case
    unit: Unit

    @property
    def ticket(self) -> str:
        return f"{self.name}-{self.unit.first}"

    @property
    def indices(self) -> list[int]:
        return sorted(self.case.kept.intersection(self.unit.pages))


class Clerks:
    """Leases held documents to clerks, and carries out their drafts and decisions."""

    def __init__(
        self, configuration: Configuration, queue: ReviewQueue, worker: Supervisor
    ) -> None:
        self._keyring = Keyring(configuration.keys_folder)
        self._learning = configuration.review.learn_layouts
        self._queue, self._store, self._worker = queue, queue.store, worker
        self._leases: dict[str, Lease] = {}  # by the clerk's name
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def list_queue(self, clerk: Clerk, leave: bool) -> list[Queued]:
        """The documents that wait. Asking renews the clerk's lease, unless they leave."""
        if (lease := self._leases.pop(clerk.name, None)) and not leave:
            self._lease(clerk, lease.ticket)
        taken, names = self._taken_by_others(clerk), self._name_keys()
        return [
            Queued(
                ticket := f"{name}-{unit.first}",
                _name_sender(label, names),
                kind,
                len(unit.pages),
                min(label.waiting.keys() & unit.pages),
                round(self._queue.seconds_left(label)),
                ticket in taken,
            )
            for name, label in self._queue.list_jobs(clerk.owner)
            for unit, kind in label.units
        ]

    def read_picture(self, clerk: Clerk, ticket: str, page: int) -> bytes:
        return self._store.read_picture(self._queue.find(ticket, clerk.owner)[0], page)

    def view_page(self, clerk: Clerk, ticket: str) -> HeldPage:
        return PageReview(self._store, *self._queue.find(ticket, clerk.owner)).view()

    def lock(self, ticket: str) -> asyncio.Lock:
        """Held for each call below, since a job's record is read before the worker is awaited."""
        return self._locks.setdefault(ticket.partition("-")[0], asyncio.Lock())

    async def take(self, clerk: Clerk, ticket: str, force: bool = False) -> HeldDocument:
        name, case, unit = opened = self._open(clerk, ticket, force=force)
        draft = self._store.read_draft(name, unit, case.revision_of(unit))
        copy, audits, objections = await self._apply_draft(opened, draft)
        return HeldDocument(
            ticket=opened.ticket,
            sender=_name_sender(self._store.labels[name], self._name_keys()),
            documents=self._store.load(name).documents_of(unit),
            pages=self._read_pages(name, opened.indices),
            audits=audits,
            held=[index for index in unit.pages if index in case.waiting],
            neighbours=_find_neighbours(case, unit),
            draft=draft,
            preview=_preview(copy, objections),
        )

    async def save_draft(self, clerk: Clerk, request: messages.SaveDraft) -> Preview:
        opened = self._open(clerk, request.ticket, request.draft.revision)
        copy, _, objections = await self._apply_draft(opened, request.draft)
        self._queue.find(request.ticket, clerk.owner)  # its time may have run out meanwhile
        self._store.write_draft(opened.name, opened.unit, request.draft)
        return _preview(copy, objections)

    async def decide(self, clerk: Clerk, request: messages.Decide) -> Preview:
        name, case, unit = opened = self._open(clerk, request.ticket, request.draft.revision)
        rejecting = request.rejection is not None
        draft = Draft(request.draft.revision) if rejecting else request.draft
        copy, _, objections = await self._apply_draft(opened, draft)
        held = [index for index in opened.indices if index not in case.context]
        lessons = []
        if rejecting:
            _reject(copy.documents, held[0], request.rejection)
        else:
            objections += copy.find_open_fields()
            if any(one.firm or one.message not in request.overruled for one in objections):
                return _preview(copy, objections)
            lessons = self._draw_lessons(clerk, name, case, copy, held)
            copy.drop_emptied_rows()
            copy.vouch(held)
        decided = sorted({*held, *copy.changed_pages})
        case.replace_documents([unit], copy.documents)
        case.release(decided)
        outcome = case.rejected if rejecting else case.approved
        outcome[:] = sorted(outcome + decided)
        case.deciders |= dict.fromkeys(unit.pages, clerk.name)
        self._store.revise(name, case, unit.pages, list(copy.changed_pages.values()))
        self._leases.pop(clerk.name, None)
        _teach(clerk, lessons)
        return Preview(copy.documents, [], [], decided=True)

    async def read_again(self, clerk: Clerk, request: messages.Rework) -> HeldDocument:
        name, case, unit = opened = self._open(clerk, request.ticket, request.revision)
        units, documents = [unit], case.documents_of(unit) if unit.positions else []
        extents = [Extent(pages=one.pages, kind=request.kind, bbox=one.bbox) for one in documents]
        if request.kind and not extents:
            raise BadRequestError("only a document of a job sent with `split` can change its kind")
        if request.cut is not None:
            units, extents = rework.plan_cut(case, request.cut)
        for other in units:
            self._check_undecided(clerk, Opened(name, case, other), other == unit)
        touched = [index for one in units for index in one.pages]
        pages = self._read_pages(name, sorted(case.kept.intersection(touched)))
        for at, page in enumerate(pages):
            if (turn := request.turns.get(page.index)) is not None:
                pages[at] = await rework.turn_page(
                    self._worker, self._store, name, case, page.index, turn
                )
        documents = await rework.extract_again(self._worker, case, pages, extents)
        rework.hold_again(case, documents, pages)
        case.replace_documents(units, documents)
        self._store.revise(name, case, touched, pages)
        return await self.take(clerk, opened.ticket)

    async def approve_page(self, clerk: Clerk, request: messages.Approve) -> None:
        review = PageReview(self._store, *self._queue.find(request.ticket, clerk.owner))
        name, case, edits = review.name, review.case, request.edits
        if Opened(name, case, review.unit).ticket in self._taken_by_others(clerk):
            raise ConflictError(_TAKEN)
        documents = review.copy.documents
        before = await self._audit(case, documents) if edits.fields or edits.line_items else []
        review.edit(edits)
        imbalances = await self._find_imbalances(case, documents, before) if before else []
        lessons = self._draw_lessons(clerk, name, case, review.copy, [review.index])
        review.approve(imbalances)
        _teach(clerk, lessons)

    def _open(
        self, clerk: Clerk, ticket: str, revision: int | None = None, force: bool = False
    ) -> Opened:
        name, page = self._queue.find(ticket, clerk.owner)
        case = self._store.load(name)
        if not (unit := case.find_unit(page)):
            raise UnknownJobError("this job has no such document")
        opened = Opened(name, case, unit)
        waits = not case.waiting.keys().isdisjoint(unit.pages)
        if not waits and case.deciders.get(unit.pages[0]) != clerk.name:
            raise ConflictError("another clerk has finished this document")
        if revision not in (None, case.revision_of(unit)):
            raise ConflictError("this document has changed since you opened it")
        if not force and opened.ticket in self._taken_by_others(clerk):
            raise ConflictError(_TAKEN)
        self._leases = {k: one for k, one in self._leases.items() if one.ticket != opened.ticket}
        self._lease(clerk, opened.ticket)
        return opened

    def _check_undecided(self, clerk: Clerk, opened: Opened, own: bool) -> None:
        """Reading again would undo a person's work on it."""
        name, case, unit = opened
        if not {*case.approved, *case.rejected}.isdisjoint(unit.pages):
            raise ConflictError("a person has already decided on some of these pages")
        begun = not own and self._store.read_draft(name, unit, case.revision_of(unit)).changes
        if begun or opened.ticket in self._taken_by_others(clerk):
            raise ConflictError("work on the neighbouring document has begun")

    def _lease(self, clerk: Clerk, ticket: str) -> None:
        self._leases[clerk.name] = Lease(ticket, time.monotonic() + LEASE_SECONDS)

    def _taken_by_others(self, clerk: Clerk) -> set[str]:
        now = time.monotonic()
        return {
            one.ticket for k, one in self._leases.items() if k != clerk.name and one.until > now
        }

    def _name_keys(self) -> dict[str, str]:
        with contextlib.suppress(ConfigurationError):  # a damaged key file must not stop the clerks
            return {client.public: client.name for client in self._keyring.clients()}
        return {}

    def _read_pages(self, name: str, indices: list[int]) -> list[Page]:
        return [self._store.read_page(name, index) for index in indices]

    async def _apply_draft(
        self, opened: Opened, draft: Draft
    ) -> tuple[WorkingCopy, list[Audit], list[Objection]]:
        name, case, unit = opened
        documents = case.documents_of(unit)
        audits = await self._audit(case, documents)
        copy = WorkingCopy(documents, audits, opened.indices, partial(self._store.read_page, name))
        for change in draft.changes:
            copy.apply(change)
        objections = copy.find_objections()
        if copy.earlier_fields:
            objections += await self._find_imbalances(case, documents, audits)
        return copy, audits, objections

    async def _audit(self, case: Case, documents: list[Subdocument]) -> list[Audit]:
        if not any(document.kind for document in documents):
            return [Audit() for _ in documents]
        return await self._worker.audit(documents, case.options.fields)

    async def _find_imbalances(
        self, case: Case, documents: list[Subdocument], before: list[Audit]
    ) -> list[Objection]:
        """Sums that did not come out as they were read are no news to the clerk."""
        found: dict[str, Objection] = {}
        for number, audit in enumerate(await self._audit(case, documents)):
            for row, name, message in audit.imbalances:
                if (row, name, message) not in before[number].imbalances:
                    group = f"fields/{number}" if row is None else f"line_items/{number}/{row}"
                    place = f"{group}/{name}"
                    found.setdefault(place, Objection(place, message, firm=False))
        return list(found.values())

    def _draw_lessons(
        self, clerk: Clerk, name: str, case: Case, copy: WorkingCopy, held: list[int]
    ) -> list[Approval]:
        """An `Approval` for each page as it was read, if the site learns layouts."""
        document, *others = copy.documents
        profile = case.options.fields or (document.kind != "credit_note" and document.kind)
        if others or not (self._learning and clerk.teach and profile and document.fields):
            return []
        fields, corrected = document.fields, copy.list_corrected(0)
        lessons = []
        for page in self._read_pages(name, held):
            here = [
                key for key, field in fields.items() if field.required and field.page == page.index
            ]
            lessons.append(Approval(profile, case.options.locale, page, fields, corrected, here))
        return lessons


def _teach(clerk: Clerk, lessons: list[Approval]) -> None:
    for lesson in lessons:
        assert clerk.teach
        clerk.teach(lesson)


def _preview(copy: WorkingCopy, objections: list[Objection]) -> Preview:
    return Preview(copy.documents, list(copy.changed_pages.values()), objections)


def _reject(documents: list[Subdocument], page: int, note: str | None) -> None:
    message = "a person rejected it" + (f": {note}" if note else "")
    for document in documents:
        others = [reason for reason in document.reasons if reason.code != "rejected"]
        document.reasons = [VerdictReason("rejected", message, page), *others]


def _find_neighbours(case: Case, unit: Unit) -> list[list[int]] | None:
    if len(unit.positions) != 1:
        return None
    beside = (unit.positions[0] - 1, unit.positions[-1] + 1)
    sides = (case.documents[at].pages if 0 <= at < len(case.documents) else [] for at in beside)
    return [pages if case.kept.issuperset(pages) else [] for pages in sides]


def _name_sender(label: JobLabel, names: dict[str, str]) -> str:
    """Its key's name or, without keys, its address and what the program calls itself."""
    if label.owner:
        return names.get(label.owner, "a revoked key")
    address, _, program = label.client.rpartition(" ")
    is_named = address not in ("", "process")  # the number in "process 1234" would pass for hex
    with contextlib.suppress(ValueError):
        if is_named and not (name := bytes.fromhex(program).decode()).isdecimal():
            return f"{name} at {address}"
    return label.client.split(" ")[0].replace("process", "this box") or "unknown"

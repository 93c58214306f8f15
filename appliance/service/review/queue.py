"""Flagged pages on the box: a folder for each job, with one record and two files for each page.

A change takes effect when the record is replaced. What follows it is done again at each start.
"""

import contextlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from appliance.checksums import OPENING, add_checksum, verify_checksum
from appliance.configuration import ReviewSettings
from appliance.document import Field, Page, Reason, Summary, VerdictReason
from appliance.documents.reasons import derive_verdict, revise_reasons
from appliance.documents.suppliers.layout_store import Approval
from appliance.protocol.review import Corrections, Edits, HeldPage, Waiting
from appliance.protocol.status import ReviewCounts
from appliance.service.errors import (
    BadRequestError,
    DamagedResultError,
    DiskFullError,
    UnknownJobError,
)
from appliance.service.review.editing import apply_edits
from appliance.service.storage.disk import ERASED_SUFFIX
from appliance.service.storage.job_folder import Job
from appliance.service.storage.spool import Spool
from backends.atomic_files import DRAFT_SUFFIX, make_folder, sync, write_whole

log = logging.getLogger(__name__)

Stored = TypeVar("Stored")

RECORD = "case.json"
TALLY = "tally.json"
DAMAGE = (DamagedResultError, msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError)


class JobLabel(msgspec.Struct):
    """The part of a record that stays in memory."""

    key: str
    owner: str
    since: float  # by the box's `Clock`
    waiting: dict[int, list[Reason]]


class Case(msgspec.Struct):
    v: Literal[1]
    key: str
    owner: str
    held: float  # the date, which may have been wrong
    waiting: dict[int, list[Reason]]
    approved: list[int]
    fields: dict[str, Field]
    line_items: list[dict[str, Field]]
    since: float = 0  # as in the label; 0.1.0 did not write it
    reasons: list[VerdictReason] | None = None  # None if it was held before there were verdicts
    profile: str | None = None
    locale: str | None = None


class Tally(msgspec.Struct):
    v: Literal[1] = 1
    expired_unseen: int = 0


def _read(path: Path, kind: type[Stored]) -> Stored:
    stored = path.read_bytes()
    checked = stored.startswith(OPENING)  # 0.1.0 wrote no checksums
    return msgspec.json.decode(verify_checksum(stored) if checked else stored, type=kind)


class ReviewQueue:
    """Where a method takes `owner`, None stands for a reviewer, who sees every client's pages."""

    def __init__(self, settings: ReviewSettings, spool: Spool) -> None:
        self.enabled = settings.enabled
        self._disk, self._clock = spool.disk, spool.clock
        self._folder = spool.disk.state / "review"
        self._settings = settings
        # Both by the name of the job's folder.
        self._labels: dict[str, JobLabel] = {}
        self._unfinished: dict[str, dict[int, list[Reason]]] = {}
        self._tally = Tally()
        jobs = {job.name: job for job in spool.jobs.values()}
        with self._disk.reporting_faults():
            make_folder(self._folder, 0o700)
            with contextlib.suppress(*DAMAGE):
                self._tally = _read(self._folder / TALLY, Tally)
            for path in list(self._folder.iterdir()):
                if path.suffix in (DRAFT_SUFFIX, ERASED_SUFFIX):
                    self._disk.discard(path)
                elif path.is_dir():
                    with contextlib.suppress(DamagedResultError), self._noticing_damage(path.name):
                        self._restore(path, jobs.get(path.name))

    @property
    def counts(self) -> ReviewCounts:
        waiting = sum(len(label.waiting) for label in self._labels.values())
        return ReviewCounts(waiting, self._tally.expired_unseen)

    @property
    def has_room(self) -> bool:
        coming = sum(map(len, self._unfinished.values()))
        return self.counts.waiting + coming < self._settings.max_pages

    def has_kept(self, job: Job, index: int) -> bool:
        label = self._labels.get(job.name)
        return index in (label.waiting if label else self._unfinished.get(job.name, {}))

    def keep(self, job: Job, encoded_page: bytes, picture: bytes) -> None:
        """Called before the page's file is erased."""
        if job.ended:
            return
        if not self.has_room:
            self.count_unseen(1)
            return
        page = msgspec.json.decode(encoded_page, type=Page)
        page.mark_held()
        self._write(self._page(job.name, page.index), add_checksum(msgspec.json.encode(page)))
        self._write(self._picture(job.name, page.index), picture)
        self._unfinished.setdefault(job.name, {})[page.index] = page.review

    def hold(self, job: Job, summary: bytes) -> None:
        """The pages kept of a finished job begin to wait."""
        if kept := self._unfinished.get(job.name):
            found, waiting = msgspec.json.decode(summary, type=Summary), dict(sorted(kept.items()))
            case = Case(
                1, job.key, job.owner, time.time(), waiting, [], found.fields, found.line_items
            )
            case.reasons = found.reasons
            case.profile, case.locale = job.options.fields, job.options.locale
            case.since = self._clock.now()
            self._save(job.name, case)
            del self._unfinished[job.name]

    def drop_unless_held(self, job: Job) -> None:
        if job.name not in self._labels and (folder := self._folder / job.name).exists():
            self._unfinished.pop(job.name, None)
            self._disk.discard(folder)
            with self._disk.tolerating_faults():
                sync(self._folder)  # or it could outlast its job, and be taken for damage

    def count_unseen(self, pages: int) -> None:
        self._tally.expired_unseen += pages
        with contextlib.suppress(DiskFullError):  # it is written with the next count
            self._write(self._folder / TALLY, add_checksum(msgspec.json.encode(self._tally)))

    def waiting(self, owner: str | None) -> list[Waiting]:
        if not self.enabled:
            raise BadRequestError("this box keeps no pages: set enabled = true under [review]")
        return [
            Waiting(f"{name}-{index}", index, reasons, round(self._seconds_left(label)))
            for name, label in sorted(self._labels.items(), key=lambda item: item[1].since)
            if owner in (None, label.owner)
            for index, reasons in label.waiting.items()
        ]

    def view(self, ticket: str, owner: str | None) -> HeldPage:
        name, index = self._find(ticket, owner)
        with self._noticing_damage(name):
            page, picture = _read(self._page(name, index), Page), self._picture(name, index)
            return _held_page(self._load(name), page, picture.read_bytes())

    def approve(self, ticket: str, owner: str | None, edits: Edits) -> Approval | None:
        """Gives what may be learnt from it, if the site wants that."""
        name, index = self._find(ticket, owner)
        with self._noticing_damage(name):
            before, case = self._load(name), self._load(name)
            as_read, page = (_read(self._page(name, index), Page) for _ in range(2))
        apply_edits(_held_page(case, page, b""), edits)
        case.waiting.pop(index, None)
        if case.reasons is not None:
            case.reasons = revise_reasons(case.reasons, case.fields, case.line_items, index)
        case.approved = sorted({*case.approved, index})
        self._write(self._edited(name, index), add_checksum(msgspec.json.encode(page)))
        try:
            self._save(name, case)
        except DiskFullError:
            self._save(name, before)  # the new record is in place if only the last sync failed
            raise
        with self._disk.tolerating_faults():
            self._settle(name, index)
        if not (self._settings.learn_layouts and case.profile):
            return None
        changed = [n for n, field in case.fields.items() if field.value != before.fields[n].value]
        required = [n for n, field in case.fields.items() if field.required and field.page == index]
        return Approval(case.profile, case.locale, as_read, case.fields, changed, required)

    def corrections(self, key: str) -> Corrections:
        """Of the latest job to have had this id."""
        held = [(label.since, name) for name, label in self._labels.items() if label.key == key]
        if not held:
            raise UnknownJobError("no page of this job is held for review, or its time is up")
        with self._noticing_damage(name := max(held)[1]):
            case = self._load(name)
            approved = [_read(self._settle(name, index), Page) for index in case.approved]
        found = Corrections(list(case.waiting), approved, case.fields, case.line_items)
        if case.reasons is not None:
            found.verdict, found.reasons = derive_verdict(case.reasons), case.reasons
        return found

    def expire(self) -> None:
        for name in [
            name for name, label in self._labels.items() if self._seconds_left(label) <= 0
        ]:
            with contextlib.suppress(DiskFullError):
                self._disk.erase_folder(self._folder / name)
                label = self._labels.pop(name)
                log.info("job %.8s expired in review: %d unseen", label.key, len(label.waiting))
                if label.waiting:
                    self.count_unseen(len(label.waiting))

    def _restore(self, folder: Path, job: Job | None) -> None:
        name = folder.name
        self._disk.discard(*folder.glob(f".*{DRAFT_SUFFIX}"))
        if job and not (folder / RECORD).exists():
            if job.ended:
                self.drop_unless_held(job)
            else:
                pages = (_read(path.with_suffix(".json"), Page) for path in folder.glob("*.jpg"))
                self._unfinished[name] = {page.index: page.review for page in pages}
            return
        case = self._load(name)
        if not case.since:
            case.since = self._clock.now()
            with contextlib.suppress(DiskFullError):
                self._save(name, case)
        self._note(name, case)
        self._clock.advance_to(case.since)
        with self._disk.tolerating_faults():
            for index in case.approved:
                self._settle(name, index)

    def _settle(self, name: str, index: int) -> Path:
        """Put an approved page in the place of the one that was read, and erase its picture."""
        self._disk.discard(self._picture(name, index))
        if self._edited(name, index).exists():
            self._edited(name, index).replace(self._page(name, index))
        return self._page(name, index)

    @contextlib.contextmanager
    def _noticing_damage(self, name: str) -> Iterator[None]:
        with self._disk.reporting_faults():
            try:
                yield
            except DAMAGE as error:
                self._labels.pop(name, None)
                self.count_unseen(len(list((self._folder / name).glob("*.jpg"))))
                with self._disk.tolerating_faults():
                    self._disk.set_aside(self._folder / name, "is damaged")
                raise DamagedResultError() from error

    def _seconds_left(self, label: JobLabel) -> float:
        return label.since + self._settings.keep_hours * 3600 - self._clock.now()

    def _find(self, ticket: str, owner: str | None) -> tuple[str, int]:
        name, _, index = ticket.partition("-")
        label = self._labels.get(name)
        if not label or owner not in (None, label.owner) or index not in map(str, label.waiting):
            raise UnknownJobError("this page is not waiting: it was approved, or its time is up")
        return name, int(index)

    def _page(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.json"

    def _edited(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.edited.json"

    def _picture(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.jpg"

    def _load(self, name: str) -> Case:
        return _read(self._folder / name / RECORD, Case)

    def _save(self, name: str, case: Case) -> None:
        self._write(self._folder / name / RECORD, add_checksum(msgspec.json.encode(case)))
        self._note(name, case)

    def _note(self, name: str, case: Case) -> None:
        self._labels[name] = JobLabel(case.key, case.owner, case.since, case.waiting)

    def _write(self, path: Path, content: bytes) -> None:
        with self._disk.reporting_faults():
            write_whole(path, content)


def _held_page(case: Case, page: Page, picture: bytes) -> HeldPage:
    """It shares its fields with `case`, so that editing one edits the other."""

    def here(fields: dict[str, Field]) -> dict[str, Field]:
        return {name: field for name, field in fields.items() if field.page in (page.index, None)}

    items = {
        number: here(item)
        for number, item in enumerate(case.line_items)
        if any(field.page == page.index for field in item.values())
    }
    reasons = [reason for reason in case.reasons or () if reason.page == page.index]
    return HeldPage(page, picture, here(case.fields), items, reasons)

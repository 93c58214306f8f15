"""Flagged pages on the box: a folder for each job, with one record and two files for each page."""

import contextlib
import logging
import shutil
import time
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from appliance.configuration import ReviewSettings
from appliance.document import Field, Page, Reason, Summary, VerdictReason
from appliance.documents.reasons import derive_verdict, revise_reasons
from appliance.protocol.review import Corrections, Edits, HeldPage, Waiting
from appliance.protocol.status import ReviewCounts
from appliance.service.errors import BadRequestError, DiskFullError, UnknownJobError
from appliance.service.review.editing import apply_edits
from appliance.service.spool import Job, noticing_full_disk
from backends.atomic_files import write_whole

log = logging.getLogger(__name__)

Stored = TypeVar("Stored")

RECORD = "case.json"
TALLY = "tally.json"


class JobLabel(msgspec.Struct):
    """The part of a record that stays in memory."""

    v: Literal[1]
    key: str
    owner: str
    held: float
    waiting: dict[int, list[Reason]]


class Case(JobLabel):
    approved: list[int]
    fields: dict[str, Field]
    line_items: list[dict[str, Field]]
    reasons: list[VerdictReason] | None = None  # None if it was held before there were verdicts


class Tally(msgspec.Struct):
    v: Literal[1] = 1
    expired_unseen: int = 0


def _write(path: Path, content: bytes) -> None:
    with noticing_full_disk():
        write_whole(path, content)


def _read(path: Path, kind: type[Stored]) -> Stored:
    return msgspec.json.decode(path.read_bytes(), type=kind)


class ReviewQueue:
    """Where a method takes `owner`, None stands for a reviewer, who sees every client's pages."""

    def __init__(self, folder: Path, settings: ReviewSettings, unfinished: list[Job]) -> None:
        self.enabled = settings.enabled
        self._folder = folder
        self._settings = settings
        # Both by the name of the job's folder.
        self._labels: dict[str, JobLabel] = {}
        self._unfinished: dict[str, dict[int, list[Reason]]] = {}
        self._tally = Tally()
        folder.mkdir(mode=0o700, exist_ok=True)
        with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            self._tally = _read(folder / TALLY, Tally)
        running = {job.name for job in unfinished}
        for case in folder.glob("*/"):
            try:
                if (case / RECORD).exists():
                    self._labels[case.name] = _read(case / RECORD, JobLabel)
                elif case.name in running:
                    pages = (_read(path.with_suffix(".json"), Page) for path in case.glob("*.jpg"))
                    self._unfinished[case.name] = {page.index: page.review for page in pages}
                else:
                    shutil.rmtree(case)
            except (OSError, msgspec.DecodeError):  # it must not keep the box from starting
                log.warning("a damaged job was dropped from the review queue")
                self.count_unseen(len(list(case.glob("*.jpg"))))
                shutil.rmtree(case)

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
        _write(self._page(job.name, page.index), msgspec.json.encode(page))
        _write(self._picture(job.name, page.index), picture)
        self._unfinished.setdefault(job.name, {})[page.index] = page.review

    def hold(self, job: Job, summary: bytes) -> None:
        """The pages kept of a finished job begin to wait."""
        if kept := self._unfinished.get(job.name):
            found, waiting = msgspec.json.decode(summary, type=Summary), dict(sorted(kept.items()))
            case = Case(
                1, job.key, job.owner, time.time(), waiting, [], found.fields, found.line_items
            )
            case.reasons = found.reasons
            self._save(job.name, case)
            del self._unfinished[job.name]

    def drop_unless_held(self, job: Job) -> None:
        if job.name not in self._labels:
            self._unfinished.pop(job.name, None)
            shutil.rmtree(self._folder / job.name, ignore_errors=True)

    def count_unseen(self, pages: int) -> None:
        self._tally.expired_unseen += pages
        with contextlib.suppress(DiskFullError):  # it is written with the next count
            _write(self._folder / TALLY, msgspec.json.encode(self._tally))

    def waiting(self, owner: str | None) -> list[Waiting]:
        if not self.enabled:
            raise BadRequestError("this box keeps no pages: set enabled = true under [review]")
        return [
            Waiting(f"{name}-{index}", index, reasons, round(self._seconds_left(label)))
            for name, label in sorted(self._labels.items(), key=lambda item: item[1].held)
            if owner in (None, label.owner)
            for index, reasons in label.waiting.items()
        ]

    def view(self, ticket: str, owner: str | None) -> HeldPage:
        name, index = self._find(ticket, owner)
        page, picture = self._page(name, index), self._picture(name, index)
        return _held_page(self._load(name), _read(page, Page), picture.read_bytes())

    def approve(self, ticket: str, owner: str | None, edits: Edits) -> None:
        name, index = self._find(ticket, owner)
        case, page = self._load(name), _read(self._page(name, index), Page)
        apply_edits(_held_page(case, page, b""), edits)
        _write(self._page(name, index), msgspec.json.encode(page))
        del case.waiting[index]
        if case.reasons is not None:
            case.reasons = revise_reasons(case.reasons, case.fields, case.line_items, index)
        case.approved = sorted([*case.approved, index])
        self._save(name, case)
        self._picture(name, index).unlink()

    def corrections(self, key: str) -> Corrections:
        """Of the latest job to have had this id."""
        held = [(label.held, name) for name, label in self._labels.items() if label.key == key]
        if not held:
            raise UnknownJobError("no page of this job is held for review, or its time is up")
        case = self._load(name := max(held)[1])
        approved = [_read(self._page(name, index), Page) for index in case.approved]
        found = Corrections(list(case.waiting), approved, case.fields, case.line_items)
        if case.reasons is not None:
            found.verdict, found.reasons = derive_verdict(case.reasons), case.reasons
        return found

    def expire(self) -> None:
        for name in [name for name, label in self._labels.items() if label.held > time.time()]:
            with contextlib.suppress(DiskFullError):  # the clock was set back
                self._save(name, msgspec.structs.replace(self._load(name), held=time.time()))
        overdue = [name for name, label in self._labels.items() if self._seconds_left(label) <= 0]
        for name in overdue:
            shutil.rmtree(self._folder / name, ignore_errors=True)
        if unseen := sum(len(self._labels.pop(name).waiting) for name in overdue):
            self.count_unseen(unseen)

    def _seconds_left(self, label: JobLabel) -> float:
        return label.held + self._settings.keep_hours * 3600 - time.time()

    def _find(self, ticket: str, owner: str | None) -> tuple[str, int]:
        name, _, index = ticket.partition("-")
        label = self._labels.get(name)
        if not label or owner not in (None, label.owner) or index not in map(str, label.waiting):
            raise UnknownJobError("this page is not waiting: it was approved, or its time is up")
        return name, int(index)

    def _page(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.json"

    def _picture(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.jpg"

    def _load(self, name: str) -> Case:
        return _read(self._folder / name / RECORD, Case)

    def _save(self, name: str, case: Case) -> None:
        _write(self._folder / name / RECORD, msgspec.json.encode(case))
        self._labels[name] = JobLabel(1, case.key, case.owner, case.held, case.waiting)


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

"""Flagged pages on the box: one folder for each job, with its pictures and one record."""

import os
import shutil
import time
from pathlib import Path
from typing import Literal

import msgspec

from appliance.configuration import Review
from appliance.document import Field, Page, Reason, Summary
from appliance.review.editing import apply_edits
from appliance.review.messages import Corrections, Edits, HeldPage, Waiting
from appliance.service.errors import BadRequestError, UnknownJobError
from appliance.service.spool import Job, noticing_full_disk, sync_names
from appliance.service.status import ReviewCounts

RECORD = "case.json"
TALLY = "tally.json"


class Label(msgspec.Struct):
    """The part of a record that stays in memory."""

    v: Literal[1]
    key: str
    owner: str
    held: float
    waiting: dict[int, list[Reason]]


class Case(Label):
    pages: dict[int, Page]
    fields: dict[str, Field]
    line_items: list[dict[str, Field]]


class Tally(msgspec.Struct):
    v: Literal[1] = 1
    expired_unseen: int = 0


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_suffix(".partial")
    with noticing_full_disk():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with partial.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
        sync_names(path.parent)


class ReviewQueue:
    """Where a method takes `owner`, None stands for a reviewer, who sees every client's pages."""

    def __init__(self, folder: Path, settings: Review, unfinished: list[Job]) -> None:
        self.enabled = settings.enabled
        self._folder = folder
        self._settings = settings
        self._labels: dict[str, Label] = {}  # by the name of the job's folder
        tally = folder / TALLY
        self._tally = (
            msgspec.json.decode(tally.read_bytes(), type=Tally) if tally.exists() else Tally()
        )
        running = {job.name for job in unfinished}
        for case in folder.glob("*/"):
            if (case / RECORD).exists():
                self._labels[case.name] = msgspec.json.decode(
                    (case / RECORD).read_bytes(), type=Label
                )
            elif case.name not in running:
                shutil.rmtree(case)

    @property
    def counts(self) -> ReviewCounts:
        waiting = sum(len(label.waiting) for label in self._labels.values())
        return ReviewCounts(waiting, self._tally.expired_unseen)

    def keep_picture(self, job: Job, index: int, picture: bytes) -> None:
        """Called as a page is read, since its file is erased before the job ends."""
        kept = len(list((self._folder / job.name).glob("*.jpg")))
        if self.counts.waiting + kept < self._settings.max_pages:
            _replace(self._picture(job.name, index), picture)
        else:
            self._count_unseen(1)

    def hold(self, job: Job, pages: list[msgspec.Raw], summary: bytes) -> None:
        indices = sorted(int(path.stem) for path in (self._folder / job.name).glob("*.jpg"))
        if indices and job.name not in self._labels:
            held = {index: msgspec.json.decode(pages[index], type=Page) for index in indices}
            waiting = {index: page.review for index, page in held.items()}
            found = msgspec.json.decode(summary, type=Summary)
            case = Case(
                1, job.key, job.owner, time.time(), waiting, held, found.fields, found.line_items
            )
            self._save(job.name, case)

    def drop_pictures_not_held(self, job: Job) -> None:
        if job.name not in self._labels:
            shutil.rmtree(self._folder / job.name, ignore_errors=True)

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
        return _page_of(self._load(name), index, self._picture(name, index).read_bytes())

    def approve(self, ticket: str, owner: str | None, edits: Edits) -> None:
        name, index = self._find(ticket, owner)
        case = self._load(name)
        apply_edits(_page_of(case, index, b""), edits)
        del case.waiting[index]
        self._save(name, case)
        self._picture(name, index).unlink()

    def corrections(self, key: str) -> Corrections:
        """Of the latest job to have had this id."""
        held = [(label.held, name) for name, label in self._labels.items() if label.key == key]
        if not held:
            raise UnknownJobError("no page of this job is held for review, or its time is up")
        case = self._load(max(held)[1])
        approved = [page for index, page in case.pages.items() if index not in case.waiting]
        return Corrections(list(case.waiting), approved, case.fields, case.line_items)

    def expire(self) -> None:
        for name, label in list(self._labels.items()):
            if self._seconds_left(label) <= 0:
                shutil.rmtree(self._folder / name)
                del self._labels[name]
                self._count_unseen(len(label.waiting))

    def _seconds_left(self, label: Label) -> float:
        return label.held + self._settings.keep_hours * 3600 - time.time()

    def _count_unseen(self, pages: int) -> None:
        self._tally.expired_unseen += pages
        _replace(self._folder / TALLY, msgspec.json.encode(self._tally))

    def _find(self, ticket: str, owner: str | None) -> tuple[str, int]:
        name, _, index = ticket.partition("-")
        label = self._labels.get(name)
        if not label or owner not in (None, label.owner) or index not in map(str, label.waiting):
            raise UnknownJobError("this page is not waiting: it was approved, or its time is up")
        return name, int(index)

    def _picture(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.jpg"

    def _load(self, name: str) -> Case:
        return msgspec.json.decode((self._folder / name / RECORD).read_bytes(), type=Case)

    def _save(self, name: str, case: Case) -> None:
        _replace(self._folder / name / RECORD, msgspec.json.encode(case))
        self._labels[name] = Label(1, case.key, case.owner, case.held, case.waiting)


def _page_of(case: Case, index: int, picture: bytes) -> HeldPage:
    """It shares its page and fields with `case`, so that editing one edits the other."""

    def here(fields: dict[str, Field]) -> dict[str, Field]:
        return {name: field for name, field in fields.items() if field.page in (index, None)}

    items = {
        number: here(item)
        for number, item in enumerate(case.line_items)
        if any(field.page == index for field in item.values())
    }
    return HeldPage(case.pages[index], picture, here(case.fields), items)

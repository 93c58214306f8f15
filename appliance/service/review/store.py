"""Held jobs on disk: a folder for each, with one record and two files for each page.

A change takes effect when the record is replaced. What follows it is done again at each start.
"""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import msgspec

from appliance.checksums import OPENING, add_checksum, verify_checksum
from appliance.document import Page, Reason
from appliance.protocol.review import Draft
from appliance.service.errors import DamagedResultError, DiskFullError, UnknownJobError
from appliance.service.review.case import Case, Unit
from appliance.service.storage.disk import ERASED_SUFFIX, Disk
from backends.atomic_files import DRAFT_SUFFIX, make_folder, sync, write_whole

Stored = TypeVar("Stored")

RECORD = "case.json"
TALLY = "tally.json"
DAMAGE = (DamagedResultError, msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError)


class JobLabel(NamedTuple):
    """The part of a record that stays in memory."""

    key: str
    owner: str
    client: str
    since: float
    waiting: dict[int, list[Reason]]
    context_pages: int
    units: list[tuple[Unit, str | None]]  # those that wait, each with its kind


class Tally(msgspec.Struct):
    v: Literal[1] = 1
    expired_unseen: int = 0


def _read(path: Path, kind: type[Stored]) -> Stored:
    stored = path.read_bytes()
    checked = stored.startswith(OPENING)  # 0.1.0 wrote no checksums
    return msgspec.json.decode(verify_checksum(stored) if checked else stored, type=kind)


class CaseStore:
    """Reads and writes held jobs, each of which it knows by the name of its folder."""

    def __init__(self, disk: Disk) -> None:
        self.labels: dict[str, JobLabel] = {}
        self.tally = Tally()
        self._disk = disk
        self._folder = disk.state / "review"
        with disk.reporting_faults():
            make_folder(self._folder, 0o700)
            with contextlib.suppress(*DAMAGE):
                self.tally = _read(self._folder / TALLY, Tally)

    def list_names(self) -> Iterator[str]:
        """The stored jobs' names. Called at a start, it also clears away what was cut short."""
        for path in list(self._folder.iterdir()):
            if path.suffix in (DRAFT_SUFFIX, ERASED_SUFFIX):
                self._disk.discard(path)
            elif path.is_dir():
                self._disk.discard(*path.glob(f".*{DRAFT_SUFFIX}"))
                yield path.name

    def has_record(self, name: str) -> bool:
        return (self._folder / name / RECORD).exists()

    def load(self, name: str) -> Case:
        with self._noticing_damage(name):
            case = _read(self._folder / name / RECORD, Case)
            self._commit_staged(name, case)
        return case

    def save(self, name: str, case: Case) -> None:
        self._write(self._folder / name / RECORD, case)
        self.note(name, case)

    def note(self, name: str, case: Case) -> None:
        units = [u for u in case.list_units() if not case.waiting.keys().isdisjoint(u.pages)]
        self.labels[name] = JobLabel(
            case.key,
            case.owner,
            case.client,
            case.since,
            case.waiting,
            context_pages=len(case.context) if case.waiting else 0,
            units=[(unit, case.documents_of(unit)[0].kind) for unit in units],
        )

    def revise(self, name: str, case: Case, touched: list[int], pages: Sequence[Page]) -> None:
        """Replace the record and these pages, all or nothing. Drafts for `touched` lapse."""
        before = self.load(name)
        case.revision += 1
        case.revisions |= dict.fromkeys(touched, case.revision)
        case.staged = [page.index for page in pages]
        for page in pages:
            self._write(self._staged_path(name, page.index, case.revision), page)
        try:
            self.save(name, case)
        except DiskFullError:
            self.save(name, before)  # the new record is in place if only the last sync failed
            raise
        with self._disk.tolerating_faults():
            self._commit_staged(name, case)
        self.erase_pictures(name, case)

    def erase_pictures(self, name: str, case: Case) -> None:
        """Erase the pictures that nobody will look at again."""
        needed = {*case.waiting, *case.context} if case.waiting else set()
        pictures = (self.picture_path(name, index) for index in case.kept - needed)
        with self._disk.tolerating_faults():
            self._disk.discard(*(path for path in pictures if path.exists()))

    def read_page(self, name: str, index: int) -> Page:
        with self._noticing_damage(name):
            return _read(self._page_path(name, index), Page)

    def read_pictured_pages(self, name: str) -> list[Page]:
        pictures = (self._folder / name).glob("*.jpg")
        return [self.read_page(name, int(path.stem)) for path in pictures]

    def write_page(self, name: str, page: Page, picture: bytes) -> None:
        self._write(self._page_path(name, page.index), page)
        with self._disk.reporting_faults():
            write_whole(self.picture_path(name, page.index), picture)

    def picture_path(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.jpg"

    def read_picture(self, name: str, index: int) -> bytes:
        with self._disk.reporting_faults():
            try:
                return self.picture_path(name, index).read_bytes()
            except FileNotFoundError as error:
                raise UnknownJobError("the box has no picture of this page") from error

    def read_draft(self, name: str, unit: Unit, revision: int) -> Draft:
        with self._disk.reporting_faults(), contextlib.suppress(*DAMAGE):
            if (draft := _read(self._draft_path(name, unit), Draft)).revision == revision:
                return draft
        return Draft(revision)

    def write_draft(self, name: str, unit: Unit, draft: Draft) -> None:
        self._write(self._draft_path(name, unit), draft)

    def count_unseen(self, pages: int) -> None:
        self.tally.expired_unseen += pages
        with contextlib.suppress(DiskFullError):  # it is written with the next count
            self._write(self._folder / TALLY, self.tally)

    def erase(self, name: str) -> JobLabel:
        self._disk.erase_folder(self._folder / name)
        return self.labels.pop(name)

    def discard(self, name: str) -> None:
        """Erase the pages of a job that has no record."""
        if (folder := self._folder / name).exists():
            self._disk.discard(folder)
            with self._disk.tolerating_faults():
                sync(self._folder)  # or it could outlast its job, and be taken for damage

    def _commit_staged(self, name: str, case: Case) -> None:
        """Put the pages of the last revision in the place of those before."""
        for index in case.staged if case.revision else case.approved:
            if (staged := self._staged_path(name, index, case.revision)).exists():
                staged.replace(self._page_path(name, index))

    @contextlib.contextmanager
    def _noticing_damage(self, name: str) -> Iterator[None]:
        with self._disk.reporting_faults():
            try:
                yield
            except DAMAGE as error:
                label, folder = self.labels.pop(name, None), self._folder / name
                self.count_unseen(len(label.waiting if label else list(folder.glob("*.jpg"))))
                with self._disk.tolerating_faults():
                    self._disk.set_aside(folder, "is damaged")
                raise DamagedResultError() from error

    def _page_path(self, name: str, index: int) -> Path:
        return self._folder / name / f"{index}.json"

    def _staged_path(self, name: str, index: int, revision: int) -> Path:
        return self._folder / name / f"{index}.edited{revision or ''}.json"

    def _draft_path(self, name: str, unit: Unit) -> Path:
        return self._folder / name / f"{unit.first}.changes.json"

    def _write(self, path: Path, content: msgspec.Struct) -> None:
        with self._disk.reporting_faults():
            write_whole(path, add_checksum(msgspec.json.encode(content)))

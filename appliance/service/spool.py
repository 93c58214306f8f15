"""The daemon's durable state: an SQLite index, and plain files for all content.

No content enters the database. SQLite leaves copies of deleted rows in its log and in the gaps
of its pages, whereas a file is gone when it is removed.
"""

import contextlib
import errno
import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import msgspec

from appliance.options import Options
from appliance.service.errors import ConfigurationError, DiskFullError, ExpiredError
from appliance.service.tasks import SpooledPages
from backends.atomic_files import sync

FORMAT_VERSION = 1
# How long `resume` can still tell an expired job from one that never was.
REMEMBER_EXPIRED_SECONDS = 90 * 86400

SCHEMA = f"""
BEGIN;
CREATE TABLE jobs (
    key TEXT PRIMARY KEY, name TEXT, owner TEXT, client TEXT, fingerprint TEXT, options BLOB,
    stack INT, closed INT, accepted REAL, deadline REAL, ended REAL, last_seq INT, expired INT
) WITHOUT ROWID;
CREATE INDEX jobs_by_end ON jobs (expired, ended);
CREATE TABLE sheets (
    job TEXT REFERENCES jobs ON DELETE CASCADE, number INT, name TEXT, fingerprint TEXT,
    size INT, first INT, pages INT, PRIMARY KEY (job, number)
) WITHOUT ROWID;
CREATE TABLE events (
    job TEXT REFERENCES jobs ON DELETE CASCADE, seq INT, offset INT, length INT,
    PRIMARY KEY (job, seq)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass
class Job:
    key: str  # a hash of the owner and the id; the id itself is a secret and is not kept
    name: str  # of its files
    owner: str
    client: str
    fingerprint: str
    options: bytes  # without the password
    stack: bool
    closed: bool
    accepted: float
    deadline: float | None
    ended: float | None = None
    last_seq: int | None = None
    expired: bool = False


@dataclass
class StackSheet:
    """One file of a job. A job sent with `parse` has one."""

    job: str
    number: int
    name: str
    fingerprint: str
    size: int
    first: int  # the index of its first page in the document
    pages: int


def new_name() -> str:
    return secrets.token_hex(12)


@contextlib.contextmanager
def noticing_full_disk() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        if isinstance(error, OSError):
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        else:
            full = error.sqlite_errorcode == sqlite3.SQLITE_FULL
        if full:
            raise DiskFullError("the box's disk is full") from error
        raise


class Spool:
    def __init__(self, folder: Path) -> None:
        self.files = folder / "spool"
        self.files.mkdir(mode=0o700, exist_ok=True)
        path = folder / "spool.sqlite"
        try:
            self._db = sqlite3.connect(path)
            # The state folder is locked already; this spares SQLite its shared-memory file.
            for setting in ("locking_mode=EXCLUSIVE", "journal_mode=WAL", "synchronous=FULL"):
                self._db.execute(f"PRAGMA {setting}")
            self._db.execute("PRAGMA foreign_keys=ON")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version == 0:
                self._db.executescript(SCHEMA)
        except sqlite3.DatabaseError as error:
            raise ConfigurationError(f"cannot open the spool {path}: {error}") from error
        if version > FORMAT_VERSION:
            raise ConfigurationError(f"{path} was written by a newer release of Pagebox")
        self._remove_strays()

    def close(self) -> None:
        self._db.close()

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(self.files).free

    def write(self, name: str, content: bytes | memoryview) -> int:
        """Append to a file durably, and give the offset. Any thread may call this."""
        with noticing_full_disk(), (self.files / name).open("ab") as stream:
            offset = stream.tell()
            stream.write(content)
            stream.flush()
            os.fdatasync(stream.fileno())
        return offset

    def remove(self, *names: str) -> None:
        for name in names:
            (self.files / name).unlink(missing_ok=True)

    def add_job(self, job: Job, password: str | None, sheet: StackSheet | None) -> None:
        try:
            with self._transaction():
                (self.files / job.name).touch()
                if password is not None:
                    self.write(f"{job.name}.password", password.encode())
                sync(self.files)
                self._db.execute("DELETE FROM jobs WHERE key = ?", (job.key,))  # an expired one
                self._insert("jobs", astuple(job))
                if sheet:
                    self._insert("sheets", astuple(sheet))
        except Exception:
            self.remove(job.name, f"{job.name}.password")
            raise

    def add_sheet(self, sheet: StackSheet) -> None:
        with self._transaction():
            sync(self.files)
            self._insert("sheets", astuple(sheet))

    def close_stack(self, job: Job) -> None:
        with self._transaction():
            self._db.execute("UPDATE jobs SET closed = 1 WHERE key = ?", (job.key,))
        job.closed = True

    def add_event(self, job: Job, seq: int, body: bytes) -> None:
        with self._transaction():
            self._insert("events", (job.key, seq, self.write(job.name, body), len(body)))

    def end_job(self, job: Job, body: bytes) -> None:
        """Give the job its last event, after the pages that have no gap before them."""
        # First, so that a job can be cancelled to make room on a full disk.
        self.remove(f"{job.name}.password", *(sheet.name for sheet in self.sheets(job)))
        stored, now = self.stored_seqs(job), time.time()
        seq = min(set(range(1, len(stored) + 2)) - stored)
        with self._transaction():
            self._db.execute("DELETE FROM events WHERE job = ? AND seq > ?", (job.key, seq))
            self._insert("events", (job.key, seq, self.write(job.name, body), len(body)))
            self._db.execute(
                "UPDATE jobs SET ended = ?, last_seq = ? WHERE key = ?", (now, seq, job.key)
            )
        job.ended, job.last_seq = now, seq

    def forget(self, job: Job) -> None:
        self.remove(job.name)  # first, so that this works on a full disk
        with self._transaction():
            self._db.execute("DELETE FROM jobs WHERE key = ?", (job.key,))

    def expire(self, ended_before: float) -> None:
        overdue = self._jobs("expired = 0 AND ended < ?", ended_before)
        self.remove(*(job.name for job in overdue))
        keys = [(job.key,) for job in overdue]
        with self._transaction():
            # A box with no network may have its clock set back by years.
            query = "UPDATE jobs SET ended = :now WHERE expired = 0 AND ended > :now"
            self._db.execute(query, {"now": time.time()})
            self._db.executemany("UPDATE jobs SET expired = 1 WHERE key = ?", keys)
            self._db.executemany("DELETE FROM events WHERE job = ?", keys)
            self._db.executemany("DELETE FROM sheets WHERE job = ?", keys)
            forgotten = ended_before - REMEMBER_EXPIRED_SECONDS
            self._db.execute("DELETE FROM jobs WHERE expired = 1 AND ended < ?", (forgotten,))

    def job(self, key: str) -> Job | None:
        return next(iter(self._jobs("key = ?", key)), None)

    def unfinished_jobs(self) -> list[Job]:
        return self._jobs("expired = 0 AND ended IS NULL ORDER BY accepted")

    def options(self, job: Job) -> Options:
        path = self.files / f"{job.name}.password"
        password = path.read_bytes().decode() if path.exists() else None
        stored = msgspec.json.decode(job.options, type=Options)
        return msgspec.structs.replace(stored, password=password)

    def sheets(self, job: Job) -> list[StackSheet]:
        rows = self._db.execute("SELECT * FROM sheets WHERE job = ? ORDER BY number", (job.key,))
        return [StackSheet(*row) for row in rows]

    def stored_seqs(self, job: Job) -> set[int]:
        return {s for (s,) in self._db.execute("SELECT seq FROM events WHERE job = ?", (job.key,))}

    def pages(self, job: Job) -> SpooledPages:
        """Of a job that has not ended, and so has no other events."""
        query = "SELECT length, offset FROM events WHERE job = ? ORDER BY seq"
        spans = self._db.execute(query, (job.key,)).fetchall()
        return SpooledPages(os.fsencode(self.files / job.name), spans)

    def span(self, job: Job, seq: int) -> tuple[int, int] | None:
        """The length and offset of an event, if it is there."""
        query = "SELECT length, offset FROM events WHERE job = ? AND seq = ?"
        found: tuple[int, int] | None = self._db.execute(query, (job.key, seq)).fetchone()
        return found

    def event(self, job: Job, seq: int) -> bytes:
        with contextlib.suppress(FileNotFoundError), (self.files / job.name).open("rb") as stream:
            if span := self.span(job, seq):
                return os.pread(stream.fileno(), *span)
        raise ExpiredError("the job's results have been erased")

    def _jobs(self, condition: str, *values: object) -> list[Job]:
        rows = self._db.execute(f"SELECT * FROM jobs WHERE {condition}", values)
        return [Job(*row) for row in rows]

    def _insert(self, table: str, row: tuple[object, ...]) -> None:
        self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with noticing_full_disk(), self._db:
            yield

    def _remove_strays(self) -> None:
        """Erase what a kill left behind: files not yet indexed, and files no longer needed."""
        needed = {job.name for job in self._jobs("expired = 0")}
        for job in self.unfinished_jobs():
            needed |= {f"{job.name}.password", *(sheet.name for sheet in self.sheets(job))}
        self.remove(*({path.name for path in self.files.iterdir()} - needed))

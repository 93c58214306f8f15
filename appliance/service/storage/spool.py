"""The daemon's durable state: a folder for each job, named by its key.

Each change takes effect by one rename, before which a failure has changed nothing. Plain files
beside the folders are still arriving, and no promise rests on them.
"""

import contextlib
import itertools
import logging
import os
from pathlib import Path

import msgspec

from appliance.checksums import add_checksum, checksum_file, read_verified
from appliance.protocol.messages import error_body
from appliance.service.errors import (
    ConfigurationError,
    DamagedResultError,
    DiskFullError,
    ExpiredError,
    JobCancelledError,
    UnknownJobError,
)
from appliance.service.storage import job_folder
from appliance.service.storage.clock import Clock
from appliance.service.storage.disk import ERASED_SUFFIX, Disk
from appliance.service.storage.job_folder import Job, StackSheet
from appliance.service.storage.migration import migrate_spool
from appliance.service.tasks import SpooledPages, page_file
from backends.atomic_files import DRAFT_SUFFIX, make_folder, sync, write_whole

log = logging.getLogger(__name__)

# It is in the folder's name, so that a release that is rolled back to leaves the jobs alone.
FORMAT_VERSION = 2
# How long `resume` can still tell an expired job from one that never was.
REMEMBER_EXPIRED_SECONDS = 90 * 86400
CANCELLATION = error_body(JobCancelledError("the job was cancelled"))


class Spool:
    def __init__(self, disk: Disk, clock: Clock) -> None:
        self.disk = disk
        self.clock = clock
        self.folder = disk.state / f"spool-{FORMAT_VERSION}"
        self.jobs: dict[str, Job] = {}  # by key, like the next
        self._expired: dict[str, Path] = {}  # an empty file named KEY.TIME
        self._expired_folder = disk.state / "expired"
        for other in disk.state.glob("spool-[0-9]"):
            if other.name > self.folder.name:
                raise ConfigurationError(f"{other} was written by a newer release of Pagebox")
        with disk.reporting_faults():
            make_folder(self.folder, 0o700)
            migrate_spool(self.folder, self._expired_folder, disk, clock)
            for path in list(self.folder.iterdir()):
                self._restore(path)
            for mark in self._expired_folder.glob("*"):
                if mark.suffix[1:].isdecimal():
                    self._expired[mark.stem] = mark

    def find(self, key: str) -> Job:
        if job := self.jobs.get(key):
            return job
        if key in self._expired:
            raise ExpiredError("the job's results were kept for their time, and erased")
        if key in self.disk.list_set_aside():
            raise UnknownJobError(str(DamagedResultError()))
        raise UnknownJobError("you have no job with this id: it never came, or was acknowledged")

    def add_job(self, job: Job) -> None:
        """Record a job durably.

        Its sheet, if it has one, has arrived in `folder` under its name.
        """
        draft, final = self.folder / f"{job.name}{DRAFT_SUFFIX}", self.folder / job.key
        try:
            with self.disk.reporting_faults():
                self._forget_expired(job.key)
                self.disk.clear_name(final)
                draft.mkdir()
                job_folder.write_job(draft, job, {})
                for sheet in job.sheets:
                    (self.folder / sheet.name).rename(draft / sheet.name)
                sync(*draft.iterdir(), draft)
                draft = draft.rename(final)
                sync(self.folder)
        except DiskFullError:
            self.disk.discard(draft)
            raise
        self.jobs[job.key] = job

    def add_sheet(self, job: Job, sheet: StackSheet) -> None:
        folder = self.folder / job.key
        record = folder / job_folder.sheet_file(sheet.number)
        try:
            with self.disk.reporting_faults():
                (self.folder / sheet.name).rename(folder / sheet.name)
                (folder / job_folder.CLOSED).unlink(missing_ok=True)  # of a refused `close`
                sync(folder)
                self._write(record, msgspec.json.encode(sheet))
        except DiskFullError:
            if not record.exists():
                self.disk.discard(folder / sheet.name)
            raise
        job.sheets.append(sheet)

    def close_stack(self, job: Job) -> None:
        self._write(self.folder / job.key / job_folder.CLOSED, job_folder.encode_closing(job))
        job.closed = True

    def add_page(self, job: Job, seq: int, body: bytes) -> None:
        self._write(self.folder / job.key / page_file(seq), body)
        job.stored_seqs.add(seq)

    def end_job(self, job: Job, body: bytes) -> None:
        """Give the job its last event, after the pages that have no gap before them."""
        folder, cancelled = self.folder / job.key, body == CANCELLATION
        seq = next(seq for seq in itertools.count(1) if seq not in job.stored_seqs)
        ended = msgspec.structs.replace(
            job, ended=self.clock.now(), last_seq=seq, cancelled=cancelled
        )
        if not cancelled:
            self._write(folder / job_folder.LAST_EVENT, body)
        with self.disk.reporting_faults():
            try:
                (folder / job_folder.RUNNING).rename(folder / job_folder.record_file(ended))
            except FileNotFoundError as error:
                raise DamagedResultError() from error
        job.ended, job.last_seq, job.cancelled = ended.ended, seq, cancelled
        job.options, job.stored_seqs = msgspec.structs.replace(job.options, password=None), set()
        with self.disk.tolerating_faults():
            sync(folder)
        self._tidy(job)

    def forget(self, key: str) -> None:
        with self.disk.reporting_faults():
            self._forget_expired(key)
        if key in self.jobs:
            self.disk.erase_folder(self.folder / key)
            del self.jobs[key]

    def set_aside(self, job: Job) -> None:
        """Move a damaged job out of the spool.

        Its id is free again, so that the file can be sent anew.
        """
        if self.jobs.get(job.key) is job:
            del self.jobs[job.key]
            job.ended, job.last_seq = self.clock.now(), job.last_seq or 1
            with self.disk.tolerating_faults():
                self.disk.set_aside(self.folder / job.key, "is damaged")

    def expire(self, keep_seconds: float) -> None:
        now = self.clock.now()
        for job in [j for j in self.jobs.values() if j.ended and now - j.ended > keep_seconds]:
            with self.disk.tolerating_faults():
                self.forget(job.key)
                log.info("job %.8s expired unacknowledged, and is erased", job.key)
                mark = self._expired[job.key] = self._expired_folder / f"{job.key}.{now:.0f}"
                make_folder(mark.parent, 0o700)
                mark.touch()
        for key, mark in list(self._expired.items()):
            if now - int(mark.suffix[1:]) > REMEMBER_EXPIRED_SECONDS:
                with self.disk.tolerating_faults():
                    self._forget_expired(key)

    def sheet_path(self, job: Job, sheet: StackSheet) -> Path:
        return self.folder / job.key / sheet.name

    def verify_sheet(self, job: Job, sheet: StackSheet) -> None:
        """Raise if the sheet's file is missing or damaged. Any thread may call this."""
        with self.disk.reporting_faults(), contextlib.suppress(FileNotFoundError):
            if checksum_file(self.sheet_path(job, sheet)) == sheet.checksum:
                return
        raise DamagedResultError()

    def pages(self, job: Job) -> SpooledPages:
        return SpooledPages(os.fsencode(self.folder / job.key), job.pages)

    def event(self, job: Job, seq: int) -> bytes:
        if self.find(job.key) is not job:
            raise UnknownJobError("the job was acknowledged, and its id used again")
        if seq == job.last_seq and job.cancelled:
            return CANCELLATION
        name = job_folder.LAST_EVENT if seq == job.last_seq else page_file(seq)
        with self.disk.reporting_faults():
            return read_verified(self.folder / job.key / name)

    def _write(self, path: Path, body: bytes) -> None:
        with self.disk.reporting_faults():
            try:
                write_whole(path, add_checksum(body))
            except OSError:
                path.unlink(missing_ok=True)  # it is in place if only the last sync failed
                raise

    def _forget_expired(self, key: str) -> None:
        if mark := self._expired.get(key):
            mark.unlink(missing_ok=True)
            del self._expired[key]

    def _restore(self, path: Path) -> None:
        if not path.is_dir() or path.suffix in (DRAFT_SUFFIX, ERASED_SUFFIX):
            self.disk.discard(path)
            return
        try:
            job = job_folder.read_job(path)
        except (DamagedResultError, msgspec.DecodeError, OSError):
            with self.disk.tolerating_faults():
                self.disk.set_aside(path, "is damaged")
            return
        self.jobs[job.key] = job
        self.clock.advance_to(job.ended or job.accepted)
        self._tidy(job)

    def _tidy(self, job: Job) -> None:
        folder, needed = self.folder / job.key, job_folder.needed_files(job)
        with self.disk.tolerating_faults():
            self.disk.discard(*(path for path in folder.iterdir() if path.name not in needed))

"""Brings a spool of format 1, an SQLite index beside plain files, to today's format.

The old files stay until every job has its folder, so a migration that is cut short is run again.
"""

import contextlib
import logging
import shutil
import sqlite3
import tempfile
import time
from pathlib import Path

import msgspec

from appliance.checksums import checksum_file
from appliance.options import Options
from appliance.service.errors import ConfigurationError, DamagedResultError
from appliance.service.storage.clock import Clock
from appliance.service.storage.disk import ERASED_SUFFIX, Disk, new_name
from appliance.service.storage.job_folder import LAST_EVENT, Job, StackSheet, read_job, write_job
from appliance.service.tasks import page_file
from backends.atomic_files import DRAFT_SUFFIX, make_folder, sync

log = logging.getLogger(__name__)

OLD_FOLDER = "spool"
INDEX_FILES = ("spool.sqlite", "spool.sqlite-wal")
# What a damaged index, or one that is older than its files, can raise.
DAMAGE = (sqlite3.Error, FileNotFoundError, ValueError, TypeError, IndexError)


def migrate_spool(folder: Path, expired: Path, disk: Disk, clock: Clock) -> None:
    old = disk.state / OLD_FOLDER
    index = [path for name in INDEX_FILES if (path := disk.state / name).exists()]
    if old.exists():
        explained = _convert_jobs(index, folder, expired, clock)
        sync(folder)
        for path in [path for path in old.iterdir() if path.name not in explained]:
            disk.set_aside(path, "belongs to no job that the spool's index can give")
        erased = old.rename(folder / f"{new_name()}{ERASED_SUFFIX}")
        sync(disk.state)
        disk.discard(erased)
    for path in index:
        path.unlink()


def _convert_jobs(index: list[Path], folder: Path, expired: Path, clock: Clock) -> set[str]:
    """Give the names of the old files that are no longer needed."""
    explained: set[str] = set()
    # On a copy, since SQLite would fold its log into the index, and drop what follows a fault.
    with tempfile.TemporaryDirectory(DRAFT_SUFFIX, dir=folder) as scratch:
        for path in index:
            shutil.copy(path, scratch)
        with contextlib.closing(sqlite3.connect(Path(scratch, INDEX_FILES[0]))) as database:
            database.row_factory = sqlite3.Row
            try:
                for row in database.execute("SELECT * FROM jobs"):
                    with contextlib.suppress(*DAMAGE, msgspec.DecodeError, DamagedResultError):
                        if not row["expired"]:
                            explained |= _convert_job(database, row, folder, clock)
                        elif not any(expired.glob(f"{row['key']}.*")):
                            make_folder(expired, 0o700)
                            (expired / f"{row['key']}.{clock.now():.0f}").touch()
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                    raise ConfigurationError(f"cannot open the spool {folder}: {error}") from error
                log.error("the spool's index is damaged: %s", error)
    return explained


def _convert_job(
    database: sqlite3.Connection, row: sqlite3.Row, folder: Path, clock: Clock
) -> set[str]:
    job, old = _job_from_row(database, row, clock), folder.with_name(OLD_FOLDER)
    password = old / f"{job.name}.password"
    old_files = {job.name, password.name, *(sheet.name for sheet in job.sheets)}
    query = "SELECT coalesce(max(offset + length), 0) FROM events WHERE job = ?"
    if (
        not job.ended
        and (old / job.name).stat().st_size > database.execute(query, (job.key,)).fetchone()[0]
    ):
        old_files.remove(job.name)  # it has results that the index has lost
    if (folder / job.key).exists():
        return old_files if read_job(folder / job.key).name == job.name else set()
    if password.exists() and not job.ended:
        job.options = msgspec.structs.replace(job.options, password=password.read_bytes().decode())
    events = {}
    with (old / job.name).open("rb") as results:
        query = "SELECT seq, offset, length FROM events WHERE job = ?"
        for seq, offset, length in database.execute(query, (job.key,)):
            results.seek(offset)
            msgspec.json.decode(body := results.read(length), type=msgspec.Raw)
            events[LAST_EVENT if seq == job.last_seq else page_file(seq)] = body
            job.stored_seqs.add(seq)
    draft = folder / f"{new_name()}{DRAFT_SUFFIX}"
    draft.mkdir()
    try:
        for sheet in job.sheets:
            if job.ended or job.stored_seqs.issuperset(sheet.seqs):
                continue
            sheet.checksum = checksum_file(old / sheet.name)
            (draft / sheet.name).hardlink_to(old / sheet.name)
        write_job(draft, job, events)
        sync(*draft.iterdir(), draft)
        draft.rename(folder / job.key)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return old_files


def _job_from_row(database: sqlite3.Connection, row: sqlite3.Row, clock: Clock) -> Job:
    """Its times were dates, which may have been wrong, so its results are kept from now."""
    query = """SELECT number, name, fingerprint, 0, size, first, pages
        FROM sheets WHERE job = ? ORDER BY number"""
    now = clock.now()
    return Job(
        **{name: row[name] for name in ("key", "name", "owner", "client", "fingerprint")},
        options=msgspec.json.decode(row["options"], type=Options),
        stack=bool(row["stack"]),
        hold=True,
        accepted=now,
        deadline=row["deadline"] and row["deadline"] - time.time() + now,
        sheets=[StackSheet(*sheet) for sheet in database.execute(query, (row["key"],))],
        closed=bool(row["closed"]),
        ended=row["ended"] and now,
        last_seq=row["last_seq"],
    )

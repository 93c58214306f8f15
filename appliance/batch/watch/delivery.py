"""Takes a claimed file to its result, and writes the result again when a clerk corrects it."""

import contextlib
import logging
import shutil
import threading
from pathlib import Path

import msgspec

from appliance import render
from appliance.batch.run import check_pages_read
from appliance.batch.watch.arrivals import stamp_of
from appliance.batch.watch.claims import ERROR_SUFFIX, ClaimRecord, Claims
from appliance.batch.watch.settings import FolderSettings, find_settings
from appliance.client import Client
from appliance.document import Document
from appliance.errors import BadOptionsError, UnreadableFileError
from appliance.service import errors
from backends.atomic_files import whole_file, write_whole
from backends.errors import PageboxError

log = logging.getLogger(__name__)

_DRAFT, _DOCUMENT, _APPLIED, _SOURCE = "draft", "document.json", "corrections.json", "source"
_NO_SUCH_JOB = (errors.UnknownJobError, errors.ExpiredError)
# The file or its options have changed since the last try, or the box's disk has ended the job.
# Its id would give the same error for ever.
_SPOILT_JOB = (errors.ConflictError, errors.DamagedResultError, errors.DiskFullError)


def is_about_the_box(error: Exception) -> bool:
    """Whether the error is no fault of the file, which then waits for it to pass."""
    mendable = (errors.AccessDeniedError, errors.ConfigurationError)
    return isinstance(error, mendable) or (isinstance(error, PageboxError) and error.retry)


def _is_fault_of_share(cause: BaseException | None) -> bool:
    return isinstance(cause, OSError) and not isinstance(cause, PermissionError)


class Delivery:
    def __init__(
        self, claims: Claims, client: Client, given: FolderSettings, deadline: float | None
    ) -> None:
        self._claims = claims
        self._client = client
        self._given = given
        self._deadline = deadline
        self._rendering = threading.Lock()  # one document's pictures in memory at a time

    def advance(self, claim: str) -> None:
        """Do what is left to do for a claim. Every step may be repeated."""
        claims = self._claims
        claims.check_out()
        record = claims.record(claim)
        if not record and (source := claims.source(claim)):
            record = self._read(claim, *source)
        if record and not record.filed:
            claims.publish(claims.workspace(claim) / _DRAFT, record)
            self._erase_job(claim, ended=record.suffix != ERROR_SUFFIX)
            if not claims.file_away(claim, record):
                return
            record.filed = True
            claims.save(claim, record)
        claims.release(claim)
        if not (record and record.correctable and self._bring_in_corrections(claim, record)):
            claims.forget(claim, record)

    def _read(self, claim: str, source: Path, name: Path) -> ClaimRecord:
        self._claims.open_workspace(claim)
        stamp, settings, suffix = stamp_of(source), self._given, ERROR_SUFFIX
        correctable, failure = False, None
        try:
            settings = find_settings(self._claims.inbox, name, self._given)
            render.check_available(settings.format)
            document = self._parse(claim, source, settings)
            self._claims.check_out()
            self._draft(claim, document, settings, source)
            suffix, correctable = render.suffix(settings.format), bool(document.flagged_pages)
            if correctable:
                self._keep_for_corrections(claim, document, settings, source)
            check_pages_read(document)
        except Exception as error:
            if isinstance(error, OSError) or is_about_the_box(error):
                raise
            if isinstance(error, UnreadableFileError) and _is_fault_of_share(error.__cause__):
                raise OSError(f"{name}: {error}") from error
            failure = errors.reportable(error)
        if stamp_of(source) != stamp:
            raise BlockingIOError(f"{name} changed while it was read")
        if failure:
            log.warning("%s: %s", name, failure)
            if suffix == ERROR_SUFFIX:
                text = f"{failure.code}: {failure}\n".encode(errors="backslashreplace")
                write_whole(self._claims.workspace(claim) / _DRAFT, text)
        kept = msgspec.structs.replace(
            settings, options={"password": settings.options.get("password")}
        )
        with self._claims.free_name(name) as free:
            record = ClaimRecord(
                1, free, suffix, "failed" if failure else "done", kept, correctable
            )
            self._claims.save(claim, record)
        return record

    def _parse(self, claim: str, source: Path, settings: FolderSettings) -> Document:
        def parse() -> Document:
            events: list[object] = []
            try:
                return self._client.parse(
                    source,
                    settings.options,
                    job_id=claim,
                    deadline=self._deadline,
                    on_event=events.append,
                    acknowledge=False,
                )
            except BadOptionsError as error:
                if events or settings.options != self._given.options:
                    raise
                # A slip in the command line, a profile or the suppliers would fail every file.
                raise errors.ConfigurationError(str(error)) from error

        try:
            return parse()
        except _SPOILT_JOB:
            self._erase_job(claim, ended=False)
            return parse()

    def _erase_job(self, claim: str, ended: bool) -> None:
        with contextlib.suppress(*_NO_SUCH_JOB):
            if not ended:
                self._client.cancel(claim)
            self._client.acknowledge(claim)

    def _draft(self, claim: str, document: Document, how: FolderSettings, source: Path) -> None:
        password = how.options.get("password")
        with self._rendering, whole_file(self._claims.workspace(claim) / _DRAFT) as stream:
            render.write(document, how.format, stream, source, password, how.running_heads)

    def _keep_for_corrections(
        self, claim: str, document: Document, settings: FolderSettings, source: Path
    ) -> None:
        """The site may take the result and the input away before a clerk has looked."""
        workspace = self._claims.workspace(claim)
        write_whole(workspace / _DOCUMENT, msgspec.json.encode(document))
        with whole_file(workspace / _SOURCE / source.name) as copy, source.open("rb") as original:
            if settings.format in render.PICTURED:  # the other formats show at most its name
                shutil.copyfileobj(original, copy)

    def _bring_in_corrections(self, claim: str, record: ClaimRecord) -> bool:
        """True while a clerk may still change something."""
        try:
            corrections = self._client.corrections(claim)
        except _NO_SUCH_JOB:
            return False
        workspace = self._claims.workspace(claim)
        applied, stated = workspace / _APPLIED, msgspec.json.encode(corrections)
        if not applied.exists() or applied.read_bytes() != stated:
            document = msgspec.json.decode((workspace / _DOCUMENT).read_bytes(), type=Document)
            if (corrected := corrections.apply(document)) != document or applied.exists():
                source = next((workspace / _SOURCE).glob("[!.]*"))
                self._draft(claim, corrected, record.settings, source)
                self._claims.publish(workspace / _DRAFT, record)
            write_whole(applied, stated)
        return True

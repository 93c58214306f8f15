"""Admits, refuses and ends jobs on behalf of clients."""

import contextlib
import hashlib
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from appliance.configuration import MEGABYTE, Configuration
from appliance.errors import TooLargeError
from appliance.protocol import messages
from appliance.protocol.limits import check_pages
from appliance.service.errors import (
    BadRequestError,
    BusyError,
    ConflictError,
    DiskFullError,
    ExpiredError,
    GapError,
    error_from_code,
)
from appliance.service.network.connections import OpenConnection
from appliance.service.runner import Runner
from appliance.service.storage.disk import new_name
from appliance.service.storage.job_folder import Job, StackSheet
from appliance.service.storage.spool import Spool
from appliance.service.uploads import Payload, Upload, start_fingerprint
from appliance.worker.metrics import Metrics
from appliance.worker.supervisor import Supervisor
from backends.errors import PageboxError

# One client may fill only this much of the queue, so that there is always room for another.
CLIENT_SHARE = 0.5
RETRY_AFTER_SECONDS = (0.2, 30.0)
# An upload that gets no piece for this long gives up its room in the queue.
UPLOAD_IDLE_SECONDS = 600


@dataclass(frozen=True)
class Caller:
    owner: str  # the client's public key; empty without keys
    client: str  # who it is when turns and room are shared out

    def key(self, job_id: str) -> str:
        if not self.owner and len(job_id) < messages.MIN_SECRET_ID_LENGTH:
            raise BadRequestError(
                f"without keys a job's `id` is its secret: use {messages.MIN_SECRET_ID_LENGTH} "
                "random characters or more, such as a UUID"
            )
        return hashlib.sha256(f"{self.owner}\n{job_id}".encode()).hexdigest()


class JobManager:
    """Admits jobs within the queue's limits, and ends them.

    Calls about one job must not overlap: the server takes them in their order of arrival.
    """

    def __init__(
        self,
        configuration: Configuration,
        spool: Spool,
        supervisor: Supervisor,
        runner: Runner,
        metrics: Metrics,
    ) -> None:
        self._configuration = configuration
        self._limits = configuration.queue
        self._spool = spool
        self._supervisor = supervisor
        self._runner = runner
        self._metrics = metrics
        self._arriving: set[Upload] = set()  # each has room in the queue
        self._in_pieces: dict[tuple[OpenConnection, str], Upload] = {}  # by connection and job

    def find(self, key: str) -> Job:
        return self._spool.find(key)

    async def receive_whole(self, caller: Caller, job_id: str, file: Payload) -> Upload:
        upload = Upload(self._spool, job_id, caller.client, len(file.content))
        await upload.take(file)
        return upload

    async def receive_piece(
        self, caller: Caller, connection: OpenConnection, request: messages.Piece, piece: Payload
    ) -> None:
        """Add a piece to its upload.

        Room for the whole file is taken at its first piece. Any refusal ends the upload.
        """
        key = caller.key(request.id)
        upload = self._in_pieces.pop((connection, key), None)
        try:
            if not request.offset:
                self._drop(upload)
                self.drop_abandoned_uploads()
                upload = Upload(self._spool, request.id, caller.client, request.size)
                self._admit(upload, new_job=key not in self._spool.jobs)
            if not upload or (upload.received, upload.size) != (request.offset, request.size):
                raise GapError("this piece does not follow the last: start again at offset 0")
            if request.offset + len(piece.content) > request.size:
                raise BadRequestError("the piece ends past the file's `size`")
            await upload.take(piece)
            await upload.write()
        except BaseException:
            self._drop(upload)
            raise
        self._in_pieces[connection, key] = upload

    def join_pieces(self, connection: OpenConnection, key: str, size: int) -> Upload:
        upload = self._in_pieces.pop((connection, key), None)
        if not upload or not upload.received == upload.size == size:
            self._drop(upload)
            raise GapError(f"{size} bytes have not come on this connection: start again at 0")
        return upload

    def drop_abandoned_uploads(self) -> None:
        idle_since = time.monotonic() - UPLOAD_IDLE_SECONDS
        for (connection, key), upload in list(self._in_pieces.items()):
            if not connection.open or upload.last_piece < idle_since:
                self._drop(self._in_pieces.pop((connection, key)))

    async def submit(
        self, caller: Caller, request: messages.Parse | messages.Open, file: Upload | None
    ) -> Job:
        upload = file or Upload(self._spool, request.id, caller.client, 0)
        with self._dropping(upload):
            key, options = caller.key(request.id), self._configuration.job_options(request.options)
            sent = (file.fingerprint if file else "").encode() + msgspec.json.encode(options)
            fingerprint = start_fingerprint(request.id, sent).hexdigest()
            if job := self._spool.jobs.get(key):
                if job.fingerprint != fingerprint:
                    raise ConflictError(
                        "this id belongs to a job with another file or other options"
                    )
                return job
            now = self._spool.clock.now()
            job = Job(
                key=key,
                name=new_name(),
                owner=caller.owner,
                client=caller.client,
                fingerprint=fingerprint,
                options=options,
                stack=not file,
                hold=request.hold,
                closed=bool(file),
                accepted=now,
                deadline=request.deadline and now + request.deadline,
            )
            if isinstance(request, messages.Parse) and request.review_id:
                job.review_key = caller.key(request.review_id)
            self._admit(upload, new_job=True)
            await upload.write()
            await self._supervisor.check_options(options)
            if file:
                job.sheets.append(await self._count_sheet(job, file))
            self._spool.add_job(job)
        self._runner.start(job)
        return job

    async def append(self, key: str, number: int, file: Upload) -> None:
        with self._dropping(file):
            job = self.find(key)
            if job.stack and number < len(job.sheets):
                if job.sheets[number].fingerprint != file.fingerprint:
                    raise ConflictError(f"sheet {number} has already come, with other content")
                return
            if job.ended or job.closed:
                raise self._explain_closed(job)
            if number > len(job.sheets):
                raise GapError(f"sheet {number} came, but sheet {len(job.sheets)} is due")
            self._admit(file, new_job=False)
            await file.write()
            sheet = await self._count_sheet(job, file)
            if not (live := self._runner.live.get(key)):
                raise self._explain_closed(job)
            self._spool.add_sheet(job, sheet)
        live.add(sheet)

    def close(self, job: Job, expected: int | None) -> None:
        count = len(job.sheets)
        if expected is not None and expected != count:
            raise GapError(f"the stack should have {expected} sheets, but {count} have come")
        if not job.closed:
            if not (live := self._runner.live.get(job.key)):
                raise self._explain_closed(job)
            self._spool.close_stack(job)
            live.announce()

    def cancel(self, job: Job) -> None:
        if live := self._runner.live.get(job.key):
            self._runner.cancel(live)

    def acknowledge(self, key: str) -> None:
        with contextlib.suppress(ExpiredError):
            if not self.find(key).ended:
                raise ConflictError("the job has not ended: wait for `done`, or `cancel` it first")
        self._spool.forget(key)

    def _explain_closed(self, job: Job) -> PageboxError:
        if job.closed or not job.last_seq:
            return ConflictError("this job takes no more sheets")
        ending = msgspec.json.decode(self._runner.event(job, job.last_seq))
        return error_from_code(ending["code"], ending["message"])

    async def _count_sheet(self, job: Job, file: Upload) -> StackSheet:
        pages = await self._supervisor.count_pages(file.path, job.options)
        check_pages(job.pages + pages)
        number, name = len(job.sheets), file.path.name
        return StackSheet(
            number, name, file.fingerprint, file.checksum, file.size, job.pages, pages
        )

    @contextlib.contextmanager
    def _dropping(self, upload: Upload) -> Iterator[None]:
        """By the end of the block the file is in a job's folder, or is not wanted."""
        try:
            yield
        finally:
            self._drop(upload)

    def _drop(self, upload: Upload | None) -> None:
        if upload and upload in self._arriving:
            self._arriving.remove(upload)
            self._spool.disk.discard(upload.path)

    def _admit(self, upload: Upload, new_job: bool) -> None:
        if upload in self._arriving:
            return
        limits, size, disk = self._limits, upload.size, self._spool.disk
        largest = min(limits.max_file_mb, limits.max_queue_mb)
        if size > largest * MEGABYTE:
            raise TooLargeError(f"the file has {size} bytes, and this box takes {largest:g} MB")
        spare = disk.free_bytes - size - limits.reserve_disk_mb * MEGABYTE
        if spare < 0:
            raise DiskFullError("the box's disk is full: nothing was accepted")
        held = [(live.job.client, live.queued_bytes) for live in self._runner.live.values()]
        held += [(other.client, other.size) for other in self._arriving]
        own = [amount for holder, amount in held if holder == upload.client]
        queued = sum(amount for _, amount in held)
        if (
            sum(other.unwritten_bytes for other in self._arriving) > spare
            or _is_crowded(sum(own), queued, size, limits.max_queue_mb * MEGABYTE)
            or (new_job and _is_crowded(len(own), len(held), 1, limits.max_jobs))
        ):
            wait = self._time_to_next_room()
            raise BusyError(f"the queue is full: try again in {wait:g} s", wait)
        self._arriving.add(upload)
        with disk.reporting_faults():
            upload.path.touch()

    def _time_to_next_room(self) -> float:
        """Room comes when a sheet has been read to its end."""
        unread = [
            len(pages) for live in self._runner.live.values() for pages in live.unread.values()
        ]
        seconds = min(unread, default=1) * statistics.median(self._metrics.page_seconds or [1.0])
        shortest, longest = RETRY_AFTER_SECONDS
        return round(min(max(seconds, shortest), longest), 1)


def _is_crowded(own: int, total: int, more: int, limit: float) -> bool:
    over_share = own > 0 and own + more > limit * CLIENT_SHARE
    return over_share or total + more > limit

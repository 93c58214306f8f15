"""Admits, refuses and ends jobs on behalf of clients."""

import asyncio
import contextlib
import hashlib
import hmac
import statistics
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

import msgspec

from appliance.configuration import MEGABYTE, Configuration
from appliance.errors import TooLargeError
from appliance.options import Options
from appliance.protocol import messages
from appliance.protocol.limits import check_pages
from appliance.service.errors import (
    BadRequestError,
    BusyError,
    ConflictError,
    DiskFullError,
    ExpiredError,
    GapError,
    JobCancelledError,
    UnknownJobError,
    error_from_code,
)
from appliance.service.runner import Runner
from appliance.service.spool import Job, Spool, StackSheet, new_name
from appliance.worker.metrics import Metrics
from appliance.worker.supervisor import Supervisor
from backends.errors import PageboxError

# One client may fill only this much of the queue, so that there is always room for another.
CLIENT_SHARE = 0.5
RETRY_AFTER_SECONDS = (0.2, 30.0)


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


def fingerprint(job_id: str, content: bytes | memoryview) -> str:
    """Keyed by the id, which is not stored, so that it confirms no guessed file or password."""
    return hmac.digest(job_id.encode(), content, "sha256").hex()


class JobManager:
    """Calls about one job must not overlap: the server takes them in their order of arrival."""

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
        self._arriving: list[tuple[str, int]] = []  # client and bytes of what is being admitted

    def find(self, key: str) -> Job:
        if not (job := self._spool.job(key)):
            raise UnknownJobError(
                "you have no job with this id: it never came, or was acknowledged"
            )
        if job.expired:
            days = self._limits.keep_results_days
            raise ExpiredError(f"the job's results were erased after {days:g} days: send it again")
        return job

    async def submit(
        self, caller: Caller, request: messages.Parse | messages.Open, content: memoryview | None
    ) -> Job:
        key, options = caller.key(request.id), self._configuration.job_options(request.options)
        deadline = request.deadline and time.time() + request.deadline
        digest = (
            "" if content is None else await asyncio.to_thread(fingerprint, request.id, content)
        )
        whole = fingerprint(request.id, digest.encode() + msgspec.json.encode(options))
        if (job := self._spool.job(key)) and not job.expired:
            if job.fingerprint != whole:
                raise ConflictError("this id belongs to a job with another file or other options")
            return job
        job = Job(
            key=key,
            name=new_name(),
            owner=caller.owner,
            client=caller.client,
            fingerprint=whole,
            options=msgspec.json.encode(msgspec.structs.replace(options, password=None)),
            stack=content is None,
            closed=content is not None,
            accepted=time.time(),
            deadline=deadline,
        )
        async with self._room(caller.client, len(content or b""), new_job=True):
            await self._supervisor.check_options(options)
            if content is None:
                self._spool.add_job(job, options.password, None)
            else:
                async with self._received(content, options) as (name, pages):
                    sheet = StackSheet(key, 0, name, digest, len(content), 0, pages)
                    self._spool.add_job(job, options.password, sheet)
        self._runner.start(job)
        return job

    async def append(self, job: Job, request: messages.Append, content: memoryview) -> None:
        digest = await asyncio.to_thread(fingerprint, request.id, content)
        live = self._runner.live.get(job.key)
        sheets = live.sheets if live else self._spool.sheets(job)
        if job.stack and request.sheet < len(sheets):
            if sheets[request.sheet].fingerprint != digest:
                raise ConflictError(f"sheet {request.sheet} has already come, with other content")
            return
        if not live or job.closed:
            raise self._why_closed(job)
        if request.sheet > len(sheets):
            raise GapError(f"sheet {request.sheet} came, but sheet {len(sheets)} is due")
        async with (
            self._room(job.client, len(content), new_job=False),
            self._received(content, live.options) as (name, pages),
        ):
            if live.job.ended:
                raise self._why_closed(live.job)
            check_pages(live.pages + pages)
            sheet = StackSheet(
                job.key, request.sheet, name, digest, len(content), live.pages, pages
            )
            self._spool.add_sheet(sheet)
        live.add(sheet, set())

    def close(self, job: Job, expected: int | None) -> None:
        count = len(self._spool.sheets(job))
        if expected is not None and expected != count:
            raise GapError(f"the stack should have {expected} sheets, but {count} have come")
        if not job.closed:
            if not (live := self._runner.live.get(job.key)):
                raise self._why_closed(job)
            self._spool.close_stack(live.job)
            live.announce()

    def cancel(self, job: Job) -> None:
        if live := self._runner.live.get(job.key):
            self._runner.stop(live, JobCancelledError("the job was cancelled"))

    def acknowledge(self, job: Job) -> None:
        if not job.ended:
            raise ConflictError("the job has not ended: wait for `done`, or `cancel` it first")
        self._spool.forget(job)

    def _why_closed(self, job: Job) -> PageboxError:
        job = self.find(job.key)
        if job.closed or not job.last_seq:
            return ConflictError("this job takes no more sheets")
        ending = msgspec.json.decode(self._spool.event(job, job.last_seq))
        return error_from_code(ending["code"], ending["message"])

    @contextlib.asynccontextmanager
    async def _received(
        self, content: memoryview, options: Options
    ) -> AsyncIterator[tuple[str, int]]:
        """Store a file and count its pages. It is erased again unless the block succeeds."""
        name = new_name()
        try:
            await asyncio.to_thread(self._spool.write, name, content)
            yield name, await self._supervisor.count_pages(self._spool.files / name, options)
        except BaseException:
            self._spool.remove(name)
            raise

    @contextlib.asynccontextmanager
    async def _room(self, client: str, size: int, new_job: bool) -> AsyncIterator[None]:
        limits = self._limits
        largest = min(limits.max_file_mb, limits.max_queue_mb)
        if size > largest * MEGABYTE:
            raise TooLargeError(f"the file has {size} bytes, and this box takes {largest:g} MB")
        arriving = sum(size for _, size in self._arriving)
        if self._spool.free_bytes - arriving - size < limits.reserve_disk_mb * MEGABYTE:
            raise DiskFullError("the box's disk is full: nothing was accepted")
        held = [(live.job.client, live.queued_bytes) for live in self._runner.live.values()]
        held += self._arriving
        own = [amount for holder, amount in held if holder == client]
        queued = sum(amount for _, amount in held)
        if _crowded(sum(own), queued, size, limits.max_queue_mb * MEGABYTE) or (
            new_job and _crowded(len(own), len(held), 1, limits.max_jobs)
        ):
            wait = self._time_to_next_room()
            raise BusyError(f"the queue is full: try again in {wait:g} s", wait)
        self._arriving.append((client, size))
        try:
            yield
        finally:
            self._arriving.remove((client, size))

    def _time_to_next_room(self) -> float:
        """Room comes when a sheet has been read to its end."""
        unread = [
            len(pages) for live in self._runner.live.values() for pages in live.unread.values()
        ]
        seconds = min(unread, default=1) * statistics.median(self._metrics.page_seconds or [1.0])
        shortest, longest = RETRY_AFTER_SECONDS
        return round(min(max(seconds, shortest), longest), 1)


def _crowded(own: int, total: int, more: int, limit: float) -> bool:
    over_share = own > 0 and own + more > limit * CLIENT_SHARE
    return over_share or total + more > limit

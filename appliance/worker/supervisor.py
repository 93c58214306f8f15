"""Keeps a worker alive, and sees each task through its crashes and hangs."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import msgspec

from appliance.configuration import MEGABYTE
from appliance.document import Extent, Failure, Page, Subdocument
from appliance.documents.suppliers.layout_store import Approval
from appliance.options import Options
from appliance.protocol.review import Audit
from appliance.protocol.status import Runtime
from appliance.service.errors import WorkerCrashError, WorkerHangError
from appliance.service.tasks import (
    AuditDocuments,
    Check,
    Count,
    Finish,
    Learn,
    Picture,
    Read,
    Reread,
    Setup,
    SpooledPages,
    Task,
)
from appliance.worker.handle import BystanderError, WorkerHandle
from appliance.worker.metrics import Metrics
from backends.errors import PageboxError
from backends.machine import usable_memory

log = logging.getLogger(__name__)

# Compiling every graph with a cold cache takes a small CPU a few minutes.
START_SECONDS = 600.0
# A start can be killed from outside; one that dies this often in a row never will succeed.
START_ATTEMPTS = 8
# A worker that has not outgrown its size at start by this much gains nothing from a restart.
MIN_GROWTH = 1.1
# Of the machine's or the cgroup's memory. The rest is for the daemon, and for the pages in hand.
MEMORY_SHARE = 0.75
# Counting pages and finishing documents run beside the pages, so that they never queue for one.
SIDE_TASKS = 2
# Every document of a stack has its fields extracted, so this many pages get a page's time limit.
SPLIT_PAGES = 100


class Supervisor:
    def __init__(self, setup: Setup, metrics: Metrics) -> None:
        self.runtime: Runtime | None = None
        self.worker: WorkerHandle | None = None
        self.started = asyncio.Event()
        self._setup = setup
        self._settings = setup.configuration.worker
        self._metrics = metrics
        self._memory_limit = 0.0
        self._changed = asyncio.Event()
        self._turns = asyncio.Lock()
        self._active = 0
        self._waiting = 0
        self._last_progress = time.monotonic()
        self._side_tasks = asyncio.Semaphore(SIDE_TASKS)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.TaskGroup]:
        """Keep a worker while the block runs. If none can start, the block ends with the cause."""
        try:
            async with asyncio.TaskGroup() as group:
                keeper = group.create_task(self._keep_worker())
                yield group
                keeper.cancel()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    @property
    def stalled(self) -> bool:
        """Whether work has waited for longer than any timeout should let it."""
        quiet = time.monotonic() - self._last_progress
        return self._waiting > 0 and quiet > self._settings.page_seconds + START_SECONDS

    async def check_options(self, options: Options) -> None:
        async with self._side_tasks:
            await self._perform(Check(options))

    async def count_pages(self, path: Path, options: Options) -> int:
        async with self._side_tasks:
            return int(await self._perform(Count(os.fsencode(path), options)))

    async def read_page(
        self, path: Path, index: int, position: int, options: Options, urgent: bool = False
    ) -> bytes:
        """Give the page as JSON. Whatever goes wrong becomes the page's own error."""
        try:
            return await self._perform(Read(os.fsencode(path), index, position, options, urgent))
        except PageboxError as error:
            failure = Failure(error.code, str(error))
            return msgspec.json.encode(Page(position, "error", error=failure))

    async def picture(self, path: Path, index: int, options: Options) -> bytes:
        encoded = await self._perform(Picture(os.fsencode(path), index, options))
        return msgspec.json.decode(encoded, type=bytes)

    async def finish_document(
        self,
        pages: list[msgspec.Raw] | SpooledPages,
        options: Options,
        extents: Sequence[Extent] = (),
    ) -> bytes:
        count = pages.count if isinstance(pages, SpooledPages) else len(pages)
        patience = 1 + options.split * count / SPLIT_PAGES
        async with self._side_tasks:
            return await self._perform(Finish(pages, options, list(extents)), patience)

    async def read_picture(self, path: Path, page: Page, options: Options) -> Page:
        task = Reread(os.fsencode(path), page.index, (page.width, page.height), options)
        return msgspec.json.decode(await self._perform(task), type=Page)

    async def audit(self, documents: list[Subdocument], profile: str | None) -> list[Audit]:
        """Check corrected documents.

        A clerk waits for this, and it is too small to need a turn among the side tasks.
        """
        suppliers = self._setup.configuration.paths.suppliers
        answer = await self._perform(AuditDocuments(documents, profile, suppliers))
        return msgspec.json.decode(answer, type=list[Audit])

    async def learn_layout(self, approval: Approval) -> None:
        async with self._side_tasks:
            await self._perform(Learn(approval))

    async def _perform(self, task: Task, patience: float = 1) -> bytes:
        retried = alone = False
        if not self._waiting:
            self._last_progress = time.monotonic()
        self._waiting += 1
        try:
            while True:
                try:
                    async with self._turn(alone) as worker:
                        return await worker.perform(task, patience * self._settings.page_seconds)
                except BystanderError:
                    continue
                except (WorkerCrashError, WorkerHangError) as fault:
                    if retried:
                        raise
                    # Any task in flight may be to blame, and only a run alone can tell which.
                    # A hang without company needs no proof, and must not hold up other clients.
                    retried = True
                    alone = isinstance(fault, WorkerCrashError) or len(worker.pending) > 1
                    if isinstance(fault, WorkerHangError):
                        self._metrics.count_worker_fault(fault)
                finally:
                    self._last_progress = time.monotonic()
        finally:
            self._waiting -= 1

    @contextlib.asynccontextmanager
    async def _turn(self, alone: bool) -> AsyncIterator[WorkerHandle]:
        async with contextlib.AsyncExitStack() as held:
            await held.enter_async_context(self._turns)
            while not (worker := self._free_worker(alone)):
                self._changed.clear()
                await self._changed.wait()
            if not alone:
                await held.aclose()
            self._active += 1
            try:
                yield worker
            finally:
                self._active -= 1
                self._recycle_if_grown()
                self._changed.set()

    def _free_worker(self, alone: bool) -> WorkerHandle | None:
        worker = self.worker
        if not worker or not worker.alive or worker.memory > self._memory_limit:
            self._recycle_if_grown()
            return None
        return None if alone and self._active else worker

    def _recycle_if_grown(self) -> None:
        worker = self.worker
        if worker and worker.alive and worker.memory > self._memory_limit and not self._active:
            log.info("recycling the worker at %d MB", worker.memory >> 20)
            self._metrics.totals.worker_recycles += 1
            worker.stop()

    async def _keep_worker(self) -> None:
        failed_starts = 0
        while True:
            worker = await WorkerHandle.spawn(self._metrics)
            try:
                self.runtime = await worker.start(self._setup, START_SECONDS)
                failed_starts = 0
                limit = min(self._settings.memory_mb * MEGABYTE, usable_memory() * MEMORY_SHARE)
                self._memory_limit = max(limit, worker.memory * MIN_GROWTH)
                self.worker = worker
                self.started.set()
                self._changed.set()
                await asyncio.wait([worker.listening])
                if not worker.stopped:
                    self._metrics.count_worker_fault(WorkerCrashError("the worker crashed"))
            except WorkerCrashError as crash:
                failed_starts += 1
                if failed_starts == START_ATTEMPTS:
                    raise WorkerCrashError(f"no worker can start: {crash}") from crash
                self._metrics.count_worker_fault(crash)
            finally:
                self.worker = None
                worker.stop()
                await worker.listening

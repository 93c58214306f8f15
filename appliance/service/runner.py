"""Takes accepted jobs to their end, and lets their events be followed."""

import asyncio
import itertools
import logging
import time
from bisect import bisect
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from appliance.configuration import Configuration
from appliance.document import Summary
from appliance.documents.suppliers.layout_store import Approval
from appliance.protocol import messages
from appliance.service.errors import DamagedResultError, DeadlineError, DiskFullError, reportable
from appliance.service.review.case import choose_pages
from appliance.service.review.queue import ReviewQueue
from appliance.service.scheduler import PageTurn, Scheduler
from appliance.service.storage.job_folder import Job, StackSheet
from appliance.service.storage.spool import CANCELLATION, Spool
from appliance.worker.metrics import Metrics, PageOutcome
from appliance.worker.supervisor import Supervisor

log = logging.getLogger(__name__)

DISK_RETRY_SECONDS = 1.0


@dataclass
class LiveJob:
    job: Job
    unread: dict[int, set[int]] = field(default_factory=dict)  # page indices, by sheet
    queued_bytes: int = 0
    task: asyncio.Task[None] | None = None
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    def add(self, sheet: StackSheet) -> None:
        if unread := {i for i, seq in enumerate(sheet.seqs) if seq not in self.job.stored_seqs}:
            self.unread[sheet.number] = unread
            self.queued_bytes += sheet.size
        self.announce()

    def announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def change(self) -> None:
        await self._changed.wait()


class Runner:
    def __init__(
        self,
        configuration: Configuration,
        spool: Spool,
        supervisor: Supervisor,
        review: ReviewQueue,
        metrics: Metrics,
        group: asyncio.TaskGroup,
    ) -> None:
        self.live: dict[str, LiveJob] = {}
        self._idle_hours = configuration.queue.stack_idle_hours
        self._scheduler = Scheduler(configuration.worker.pages_in_flight)
        self._spool = spool
        self._supervisor = supervisor
        self._review = review
        self._metrics = metrics
        self._group = group
        self._teaching = asyncio.Lock()  # two lessons may be for one layout
        for job in sorted(spool.jobs.values(), key=lambda job: job.accepted):
            if not job.ended:
                self.start(job)

    def start(self, job: Job) -> None:
        live = self.live[job.key] = LiveJob(job)
        for sheet in job.sheets:
            live.add(sheet)
            self._erase_if_read(live, sheet)
        live.task = self._group.create_task(self._run(live))

    def teach(self, approval: Approval) -> None:
        """Learn a layout in the background. The approval stands whatever becomes of this."""

        async def learn() -> None:
            try:
                async with self._teaching:
                    await self._supervisor.learn_layout(approval)
            except Exception as cause:
                log.warning("a layout was not learnt: %s", code := reportable(cause).code)
                self._metrics.note_error(code)

        self._group.create_task(learn())

    def cancel(self, live: LiveJob) -> None:
        self._end(live, CANCELLATION, "cancelled")
        assert live.task
        live.task.cancel()

    async def follow(self, job: Job, after: int) -> AsyncIterator[int]:
        """The `seq` of each event as it comes. The last is given even if `after` is past it."""
        live = self.live.get(job.key)
        for wanted in itertools.count(after + 1):
            while wanted and live and not job.ended and wanted not in job.stored_seqs:
                await live.change()
            yield (seq := min(wanted, job.last_seq or wanted))
            if seq == job.last_seq:
                return

    def event(self, job: Job, seq: int) -> bytes:
        if not seq:
            return messages.encode_body("accepted", pages=None if job.stack else job.pages)
        try:
            return self._spool.event(job, seq)
        except DamagedResultError as error:
            self._spool.set_aside(job)
            if (live := self.live.get(job.key)) and live.task:
                self._retire(live, error.code)
                live.task.cancel()
            raise

    async def _run(self, live: LiveJob) -> None:
        job, clock = live.job, self._spool.clock
        try:
            async with asyncio.timeout(job.deadline and job.deadline - clock.now()):
                await self._read_sheets(live)
                pages = self._spool.pages(job)
                summary = await self._supervisor.finish_document(pages, job.options)
            if self._awaits_verdict(live):
                await self._keep_flagged(live, summary)
            await self._store(live, lambda: self._review.hold(job, summary))
            body, outcome = messages.merge_objects(messages.encode_body("done"), summary), "done"
            self._metrics.count_job(clock.now() - job.accepted)
        except TimeoutError:
            late = DeadlineError("the job's deadline has passed")
            body, outcome = messages.error_body(late), late.code
        except Exception as cause:  # a job that ended the daemon would do so again at each start
            error = reportable(cause)
            self._metrics.note_error(error.code)
            body, outcome = messages.error_body(error), error.code
        await self._store(live, lambda: self._end(live, body, outcome))

    async def _read_sheets(self, live: LiveJob) -> None:
        job = live.job
        async with asyncio.TaskGroup() as reading:
            for number in itertools.count():
                if not await self._sheet_arrives(live, number):
                    break
                if number in live.unread:
                    await asyncio.to_thread(self._spool.verify_sheet, job, job.sheets[number])
                for index in sorted(live.unread.get(number, ())):
                    pages = sum(job.sheets[unread].pages for unread in live.unread)
                    turn = await self._scheduler.acquire(job.client, job.key, pages)
                    page = self._read_page(live, job.sheets[number], index, turn.urgent)
                    self._release_after(reading.create_task(page), turn)
        if not job.closed:
            raise DeadlineError(f"the stack got no sheet and no `close` for {self._idle_hours:g} h")

    def _release_after(self, task: asyncio.Task[None], turn: PageTurn) -> None:
        # A task cancelled before its first step would never reach a `finally` of its own.
        task.add_done_callback(lambda _: self._scheduler.release(turn))

    async def _sheet_arrives(self, live: LiveJob, number: int) -> bool:
        try:
            async with asyncio.timeout(self._idle_hours * 3600):
                while number == len(live.job.sheets) and not live.job.closed:
                    await live.change()
        except TimeoutError:
            return False
        return number < len(live.job.sheets)

    async def _read_page(self, live: LiveJob, sheet: StackSheet, index: int, urgent: bool) -> None:
        began, position = time.monotonic(), sheet.first + index
        path = self._spool.sheet_path(live.job, sheet)
        page = await self._supervisor.read_page(path, index, position, live.job.options, urgent)
        outcome = msgspec.json.decode(page, type=PageOutcome)
        self._metrics.count_page(outcome, time.monotonic() - began)
        if outcome.error:
            log.warning("job %.8s, page %d: %s", live.job.key, position + 1, outcome.error.code)
        if outcome.review and self._holds(live) and not self._awaits_verdict(live):
            await self._keep_for_review(live, path, index, page)
        body = messages.encode_body("page", page=msgspec.Raw(page))
        await self._store(live, lambda: self._spool.add_page(live.job, position + 1, body))
        live.unread[sheet.number].remove(index)
        if not live.unread[sheet.number]:
            del live.unread[sheet.number]
            live.queued_bytes -= sheet.size
            self._erase_if_read(live, sheet)
        live.announce()

    def _erase_if_read(self, live: LiveJob, sheet: StackSheet) -> None:
        if sheet.number not in live.unread and not self._awaits_verdict(live):
            self._spool.disk.discard(self._spool.sheet_path(live.job, sheet))

    def _holds(self, live: LiveJob) -> bool:
        return self._review.enabled and live.job.hold

    def _awaits_verdict(self, live: LiveJob) -> bool:
        """Fields may hold any page, so the job's files stay until it is known which."""
        return self._holds(live) and live.job.options.wants_fields

    async def _keep_flagged(self, live: LiveJob, summary: bytes) -> None:
        job = live.job
        held, context = choose_pages(msgspec.json.decode(summary, type=Summary))
        for position, waits in (dict.fromkeys(held, True) | dict.fromkeys(context, False)).items():
            if not self._review.has_kept(job, position):  # before a restart
                sheet = job.sheets[bisect(job.sheets, position, key=lambda one: one.first) - 1]
                page = bytes(messages.page_in(self._spool.event(job, position + 1)))
                path = self._spool.sheet_path(job, sheet)
                await self._keep_for_review(live, path, position - sheet.first, page, waits)

    async def _keep_for_review(
        self, live: LiveJob, path: Path, index: int, page: bytes, held: bool = True
    ) -> None:
        """Whatever happens here, the client still gets the page, with its flags."""
        try:
            if self._review.has_room(held):
                picture = await self._supervisor.picture(path, index, live.job.options)
                await self._store(live, lambda: self._review.keep(live.job, page, picture, held))
                return
        except Exception as cause:
            self._metrics.note_error(reportable(cause).code)
        self._review.store.count_unseen(held)

    async def _store(self, live: LiveJob, write: Callable[[], None]) -> None:
        """An accepted job outlasts a disk that is full or unwritable by waiting."""
        while not live.job.ended:
            try:
                return write()
            except DiskFullError as error:
                self._metrics.note_error(error.code)
                await asyncio.sleep(DISK_RETRY_SECONDS)
        return None

    def _end(self, live: LiveJob, body: bytes, outcome: str) -> None:
        try:
            self._spool.end_job(live.job, body)
        except DamagedResultError as error:
            self._spool.set_aside(live.job)
            outcome = error.code
        self._retire(live, outcome)

    def _retire(self, live: LiveJob, outcome: str) -> None:
        job = live.job
        self._review.drop_unless_held(job)
        del self.live[job.key]
        live.announce()
        seconds = self._spool.clock.now() - job.accepted
        log.info("job %.8s of %d pages: %s after %.2f s", job.key, job.pages, outcome, seconds)

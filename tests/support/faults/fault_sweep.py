"""A day's work of a client and a clerk, with a fault at each call that changes the disk in turn.

They behave as the manual says: after a refusal or a crash they repeat the step that they were on,
and never an earlier one. So a job that was accepted and then lost makes a later step fail.
"""

import asyncio
import contextlib
import shutil
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any
from unittest import mock

import msgspec

from appliance.configuration import Configuration, ReviewSettings
from appliance.protocol import messages
from appliance.protocol.review import Edits
from appliance.service import runner
from appliance.service.errors import DiskFullError, ExpiredError, UnknownJobError
from appliance.service.jobs import Caller, JobManager
from appliance.service.review.clerks import Clerk, Clerks
from appliance.service.review.queue import ReviewQueue
from appliance.service.storage.clock import Clock
from appliance.service.storage.disk import Disk
from appliance.service.storage.spool import Spool
from appliance.service.tasks import Setup, Task
from appliance.service.uploads import Payload
from appliance.worker.metrics import Metrics
from appliance.worker.process import perform
from appliance.worker.supervisor import Supervisor
from tests.support.faults.faulty_disk import FaultyDisk, Tree, read_tree, write_tree
from tests.support.stand_in import StandIn, document

CLERK = Clerk("clerk", None)
CONFIGURATION = Configuration(review=ReviewSettings(enabled=True, keep_hours=1e-12))
CALLER = Caller("owner", "client")
LOCKED = b"LOCKED\nflag private 1O0\nprivate two"
OUTAGE_CALLS = 6  # enough to fail each step that tidies up after the first failure
PATIENCE_SECONDS = 60


def open_spool(state: Path) -> Spool:
    disk = Disk(state)
    return Spool(disk, Clock(disk))


class WorkInProcess(Supervisor):
    def __init__(self) -> None:
        super().__init__(setup := Setup(CONFIGURATION, "", False), Metrics())
        self._pipeline = StandIn(setup)

    async def _perform(self, task: Task, patience: float = 1) -> bytes:
        return msgspec.json.encode(perform(self._pipeline, task))


class RunningBox:
    """The daemon, less its sockets and its worker process."""

    def __init__(self, state: Path, group: asyncio.TaskGroup) -> None:
        self.spool, worker, metrics = open_spool(state), WorkInProcess(), Metrics()
        self.review = ReviewQueue(CONFIGURATION.review, self.spool)
        self.clerks = Clerks(CONFIGURATION, self.review, worker)
        self.runner = runner.Runner(CONFIGURATION, self.spool, worker, self.review, metrics, group)
        self.jobs = JobManager(CONFIGURATION, self.spool, worker, self.runner, metrics)
        self.spool.clock.save()

    async def send(self, job_id: str, file: bytes | None, **options: str) -> None:
        upload = await self.jobs.receive_whole(CALLER, job_id, Payload(memoryview(file or b"")))
        request = messages.Parse(1, job_id, options=options)
        await self.jobs.submit(CALLER, request, upload if file else None)

    async def append(self, job_id: str, number: int, text: str) -> None:
        file = await self.jobs.receive_whole(CALLER, job_id, Payload(memoryview(document(text))))
        await self.jobs.append(CALLER.key(job_id), number, file)

    async def expect(self, job_id: str, *wanted: str) -> None:
        """The job's first events: each page's text, and how it ends."""
        job, found = self.jobs.find(CALLER.key(job_id)), []
        async for seq in self.runner.follow(job, 0):
            event = msgspec.json.decode(self.runner.event(job, seq))
            page = event.get("page")
            found.append(page["blocks"][0]["text"] if page else event.get("code", event["event"]))
            if len(found) == len(wanted):
                break
        assert found == list(wanted)

    async def close(self, job_id: str, sheets: int) -> None:
        self.jobs.close(self.jobs.find(CALLER.key(job_id)), sheets)

    async def cancel(self, job_id: str) -> None:
        self.jobs.cancel(self.jobs.find(CALLER.key(job_id)))

    async def acknowledge(self, job_id: str) -> None:
        with contextlib.suppress(UnknownJobError):
            self.jobs.acknowledge(CALLER.key(job_id))

    async def approve(self) -> None:
        for waiting in self.review.waiting(None):
            page = self.clerks.view_page(CLERK, waiting.ticket).page
            assert page.blocks[0].text == "flag private 1O0"
            edits = Edits(blocks={0: "private 100"})
            await self.clerks.approve_page(CLERK, messages.Approve(1, waiting.ticket, edits))

    async def expect_correction(self) -> None:
        (page,) = self.review.corrections(CALLER.key("file")).pages
        assert page.blocks[0].text == "private 100"

    async def expire(self) -> None:
        while self.spool.jobs or any(self.spool.disk.state.glob("review/*/")):
            self.spool.expire(0)
            self.review.expire()
            self.spool.disk.discard_leftovers()
            await asyncio.sleep(0)
        with contextlib.suppress(ExpiredError, UnknownJobError):
            raise AssertionError(self.jobs.find(CALLER.key("stack")))

    def promises(self) -> object:
        """What only a request changes."""
        jobs = {k: (len(j.sheets), j.closed, j.cancelled) for k, j in self.spool.jobs.items()}
        return jobs, [waiting.ticket for waiting in self.review.waiting(None)]


STEPS: list[Callable[[RunningBox], Awaitable[None]]] = [
    lambda box: box.send("file", LOCKED, password="private", fields="first_page"),
    lambda box: box.expect("file", "flag private 1O0", "private two", "done"),
    lambda box: box.acknowledge("file"),
    lambda box: box.approve(),
    lambda box: box.expect_correction(),
    lambda box: box.send("given up", None),
    lambda box: box.append("given up", 0, "flag private"),
    lambda box: box.expect("given up", "flag private"),
    lambda box: box.cancel("given up"),
    lambda box: box.expect("given up", "flag private", "cancelled"),
    lambda box: box.acknowledge("given up"),
    lambda box: box.send("stack", None),
    lambda box: box.append("stack", 0, "private a"),
    lambda box: box.append("stack", 1, "private b"),
    lambda box: box.close("stack", 2),
    lambda box: box.expect("stack", "private a", "private b", "done"),
    lambda box: box.expire(),
    lambda box: box.send("stack", document("private again")),
    lambda box: box.expect("stack", "private again", "done"),
    lambda box: box.acknowledge("stack"),
]


@contextlib.asynccontextmanager
async def started(state: Path) -> AsyncIterator[RunningBox]:
    async with asyncio.timeout(PATIENCE_SECONDS), asyncio.TaskGroup() as group:
        box = None
        while not box:
            with contextlib.suppress(DiskFullError):  # systemd starts it again
                box = RunningBox(state, group)
        yield box
        for live in box.runner.live.values():
            assert live.task
            live.task.cancel()


class Day:
    def __init__(self, state: Path, step: int = 0, failing: range = range(0)) -> None:
        self.state, self.step, self.failing = state, step, failing
        self.disk = FaultyDisk(state, failing)

    def run(self) -> None:
        with self.disk.watching():
            asyncio.run(self._work())

    async def _work(self) -> None:
        async with started(self.state) as box:
            while self.step < len(STEPS):
                before = box.promises()
                try:
                    await STEPS[self.step](box)
                    self.step += 1
                except DiskFullError:
                    assert box.promises() == before, "a refusal changed something"
                    if len(self.failing) == 1:
                        self._check_on_disk(before)
            with self.disk.paused():
                box.spool.disk.discard_leftovers()
                assert not box.spool.jobs, "an id is stuck"
                assert not box.spool.disk.list_set_aside(), "a fault was taken for damage"
                assert "private" not in repr(read_tree(self.state)), "erased content remains"

    def _check_on_disk(self, promises: object) -> None:
        with self.disk.paused(), tempfile.TemporaryDirectory() as copy:
            idle: Any = mock.Mock(create_task=lambda work: work.close())
            restarted = RunningBox(write_tree(Path(copy), read_tree(self.state)), idle)
            assert restarted.promises() == promises, "a refusal changed something on disk"


def sweep(folder: Path, stride: int = 1) -> Counter[str]:
    """Try every `stride`-th call with each kind of fault, and count the trials. Any loss raises."""
    crashes: list[tuple[int, Tree, Tree]] = []
    tally: Counter[str] = Counter()

    def note_crash() -> None:
        crashes.append((sound.step, read_tree(sound.state), sound.disk.after_power_cut()))

    with (
        mock.patch.object(runner, "DISK_RETRY_SECONDS", 0),
        mock.patch("appliance.service.storage.disk.log"),
    ):
        sound = Day(write_tree(folder / "sound", {}))
        sound.disk = FaultyDisk(sound.state, before_call=note_crash)
        sound.run()
        for call, (step, killed, powerless) in enumerate(crashes):
            faults: dict[str, tuple[Tree, int, range]] = {
                "one failure": ({}, 0, range(call, call + 1)),
                "outage": ({}, 0, range(call, call + OUTAGE_CALLS)),
                "kill": (killed, step, range(0)),
                "power cut": (powerless, step, range(0)),
            }
            for turn, (kind, (tree, first_step, failing)) in enumerate(faults.items()):
                if (call + turn) % stride:
                    continue
                day = Day(write_tree(folder / "trial", tree), first_step, failing)
                try:
                    day.run()
                except Exception as error:
                    error.add_note(f"{kind} at call {call}, found in step {day.step}")
                    raise
                shutil.rmtree(day.state)
                tally[kind] += 1
    return tally

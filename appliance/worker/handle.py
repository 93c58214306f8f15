"""One worker process, as its parent sees it."""

import asyncio
import contextlib
import itertools
import os
import signal
import sys

import msgspec

from appliance.protocol.status import Runtime
from appliance.service.errors import WorkerCrashError, WorkerHangError, error_from_code
from appliance.service.tasks import LENGTH, START, Answer, Order, Setup, Task, frame
from appliance.worker.metrics import Metrics

# The runtime owns the cores; other libraries' thread pools would only fight it for them.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
# Left alone, glibc gives each thread an arena and keeps raising its mmap threshold, so freed
# page images stay resident. Fixed thresholds reuse ordinary pages and return the huge ones.
STEADY_MALLOC = {
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
# Each graph keeps the kernels that it needs, so oneDNN's own cache would only grow. Not for every
# process: PyTorch is half as fast without it.
NO_SECOND_CACHE = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "0"}
# An abandoned page usually ends by itself sooner than a new worker could start.
ABANDON_GRACE_SECONDS = 3.0


class BystanderError(Exception):
    """The worker was stopped for a reason that has nothing to do with this task."""


class WorkerHandle:
    def __init__(self, process: asyncio.subprocess.Process, metrics: Metrics) -> None:
        self.pid = process.pid
        self.memory = 0
        self.alive = True
        self.stopped = False  # by us, not by a crash
        self.pending: dict[int, asyncio.Future[Answer | None]] = {}
        self._process = process
        self._metrics = metrics
        self._numbers = itertools.count(START)
        self.listening = asyncio.create_task(self._listen())

    @classmethod
    async def spawn(cls, metrics: Metrics) -> "WorkerHandle":
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "appliance.worker.process"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=ONE_THREAD | STEADY_MALLOC | NO_SECOND_CACHE | dict(os.environ),
            start_new_session=True,  # Ctrl-C is for the parent, which then stops the worker
        )
        return cls(process, metrics)

    async def start(self, setup: Setup, seconds: float) -> Runtime:
        result = await self._ask(next(self._numbers), setup, seconds)
        return msgspec.json.decode(result, type=Runtime)

    async def perform(self, task: Task, seconds: float) -> bytes:
        number = next(self._numbers)
        return await self._ask(number, Order(number, task), seconds)

    def stop(self) -> None:
        if self.alive:
            self.alive, self.stopped = False, True
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)

    def _stop_if_pending(self, number: int) -> None:
        if number in self.pending:
            self.stop()

    async def _ask(self, number: int, message: msgspec.Struct, seconds: float) -> bytes:
        if not self.alive:
            raise BystanderError
        loop = asyncio.get_running_loop()
        answered = self.pending[number] = loop.create_future()
        assert self._process.stdin
        self._process.stdin.write(frame(message))
        try:
            await asyncio.wait([answered], timeout=seconds)
        except asyncio.CancelledError:
            loop.call_later(ABANDON_GRACE_SECONDS, self._stop_if_pending, number)
            raise
        if not answered.done():
            if self.stopped:
                raise BystanderError
            self.stop()
            raise WorkerHangError(f"the worker gave no result in {seconds:g} s, and was stopped")
        if (answer := answered.result()) is None:
            if self.stopped:
                raise BystanderError
            raise WorkerCrashError(f"the worker crashed, with status {self._process.returncode}")
        if answer.failure:
            raise error_from_code(answer.failure.code, answer.failure.message)
        return bytes(answer.result)

    async def _listen(self) -> None:
        answers = self._process.stdout
        assert answers
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                (length,) = LENGTH.unpack(await answers.readexactly(LENGTH.size))
                answer = msgspec.json.decode(await answers.readexactly(length), type=Answer)
                self.memory = answer.memory
                if answer.number != START:
                    self._metrics.add_stage_seconds(answer.stage_seconds)
                self.pending.pop(answer.number).set_result(answer)
        self.alive = False
        await self._process.wait()
        while self.pending:
            self.pending.popitem()[1].set_result(None)

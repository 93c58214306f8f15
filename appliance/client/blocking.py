"""The client for ordinary code.

It runs the asyncio client with a wait that blocks. Those coroutines then never suspend, so they
need no event loop, and work in any thread.
"""

import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from typing import TypeVar, cast

import zmq

from appliance.client.asynchronous import (
    PATIENCE_SECONDS,
    AsyncClient,
    AsyncStack,
    BoxAddresses,
    Events,
    JobOptions,
)
from appliance.client.sources import FileSource
from appliance.document import Document
from appliance.protocol import messages
from appliance.protocol.endpoints import DEFAULT_ENDPOINT
from appliance.protocol.review import Corrections
from appliance.protocol.status import Status

Result = TypeVar("Result")
EventStream = Generator[messages.Event, None, None]


def _finish(call: Awaitable[Result]) -> Result:
    try:
        next(call.__await__())
    except StopIteration as finished:
        return cast(Result, finished.value)
    raise AssertionError("a blocking call was suspended")


def _iterate(events: Events) -> EventStream:
    try:
        while True:
            yield _finish(anext(events))
    except StopAsyncIteration:
        return
    finally:
        _finish(events.aclose())


class _BlockingCalls(AsyncClient):
    async def _wait(self, sockets: list[zmq.Socket[bytes]], seconds: float) -> None:
        if sockets:
            zmq.select(sockets, [], [], seconds + 0.001)
        else:
            time.sleep(seconds)

    @contextlib.asynccontextmanager
    async def _turn(self, deadline: float | None) -> AsyncIterator[float | None]:
        yield deadline  # the caller's threads are the limit


class Client:
    """`AsyncClient` without the `await`. Threads may share one."""

    def __init__(
        self,
        boxes: BoxAddresses = DEFAULT_ENDPOINT,
        *,
        patience: float = PATIENCE_SECONDS,
        name: str = "",
        wait_when_busy: bool = True,
    ) -> None:
        self._calls = _BlockingCalls(
            boxes, patience=patience, name=name, wait_when_busy=wait_when_busy
        )

    def parse(
        self,
        source: FileSource,
        options: JobOptions = None,
        *,
        job_id: str | None = None,
        deadline: float | None = None,
        on_event: Callable[[messages.Event], object] | None = None,
        acknowledge: bool = True,
        hold: bool = True,
        review_id: str | None = None,
    ) -> Document:
        return _finish(
            self._calls.parse(
                source,
                options,
                job_id=job_id,
                deadline=deadline,
                on_event=on_event,
                acknowledge=acknowledge,
                hold=hold,
                review_id=review_id,
            )
        )

    def events(
        self,
        source: FileSource,
        options: JobOptions = None,
        *,
        job_id: str | None = None,
        deadline: float | None = None,
        acknowledge: bool = True,
    ) -> EventStream:
        return _iterate(
            self._calls.events(
                source, options, job_id=job_id, deadline=deadline, acknowledge=acknowledge
            )
        )

    def submit(
        self,
        source: FileSource,
        options: JobOptions = None,
        *,
        job_id: str,
        deadline: float | None = None,
    ) -> messages.Accepted:
        return _finish(self._calls.submit(source, options, job_id=job_id, deadline=deadline))

    def resume(
        self,
        job_id: str,
        after: int = -1,
        *,
        deadline: float | None = None,
        acknowledge: bool = True,
    ) -> EventStream:
        return _iterate(
            self._calls.resume(job_id, after, deadline=deadline, acknowledge=acknowledge)
        )

    def acknowledge(self, job_id: str) -> None:
        _finish(self._calls.acknowledge(job_id))

    def open_stack(
        self,
        options: JobOptions = None,
        *,
        job_id: str | None = None,
        deadline: float | None = None,
        sheets: int = 0,
    ) -> "Stack":
        opening = self._calls.open_stack(options, job_id=job_id, deadline=deadline, sheets=sheets)
        return Stack(_finish(opening))

    def cancel(self, job_id: str) -> None:
        _finish(self._calls.cancel(job_id))

    def corrections(self, job_id: str) -> Corrections:
        return _finish(self._calls.corrections(job_id))

    def status(self, *, deadline: float | None = None) -> Status:
        return _finish(self._calls.status(deadline=deadline))

    def request(
        self,
        request: messages.Request,
        content: FileSource | None = None,
        deadline: float | None = None,
    ) -> messages.Reply:
        return _finish(self._calls.request(request, content, deadline))


class Stack:
    """A document being fed. `events` may run in one thread while another appends."""

    def __init__(self, stack: AsyncStack) -> None:
        self.job_id = stack.job_id
        self._stack = stack

    @property
    def sheets(self) -> int:
        return self._stack.sheets

    def append(self, source: FileSource) -> None:
        _finish(self._stack.append(source))

    def close(self) -> None:
        _finish(self._stack.close())

    def cancel(self) -> None:
        _finish(self._stack.cancel())

    def events(self, *, acknowledge: bool = True) -> EventStream:
        return _iterate(self._stack.events(acknowledge=acknowledge))

    def result(self, *, acknowledge: bool = True) -> Document:
        return _finish(self._stack.result(acknowledge=acknowledge))

"""The client for asyncio. The blocking client runs this same code with another way to wait."""

import contextlib
import copy
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
import zmq

from appliance.client.connection import ConnectionLostError
from appliance.client.session import Box, RetryingSession
from appliance.client.sources import FileSource, OutgoingFile
from appliance.document import Document, Page, Summary
from appliance.options import Options
from appliance.protocol import messages
from appliance.protocol.endpoints import DEFAULT_ENDPOINT
from appliance.protocol.review import Corrections
from appliance.protocol.status import Status
from appliance.service.errors import (
    BadRequestError,
    ConfigurationError,
    DeadlineError,
    UnknownJobError,
    UnreachableError,
)
from backends.errors import PageboxError

if TYPE_CHECKING:
    import asyncio

# `Options` leaves its default values to the box's configuration; a mapping is sent as it is.
JobOptions = Options | Mapping[str, object] | None
BoxAddresses = Box | str | Sequence[Box | str]
Events = AsyncGenerator[messages.Event, None]

# Long enough for systemd to restart a daemon, or for one started a moment ago to listen.
PATIENCE_SECONDS = 15.0
# A call holds a piece of its file and five descriptors, of the 1,024 that a process usually may.
PARSES_AT_ONCE = 64
MAX_NAME_BYTES = 200  # a routing id has 255


def new_job_id() -> str:
    return os.urandom(16).hex()


def _make_parse_request(
    options: JobOptions, job_id: str | None, acknowledge: bool, hold: bool = True
) -> messages.Parse:
    if not (job_id or acknowledge):
        raise BadRequestError("only a job that has a `job_id` can be acknowledged later")
    return messages.Parse(1, job_id or new_job_id(), hold=hold, options=_encode_options(options))


def _encode_options(options: JobOptions) -> dict[str, object]:
    return dict(msgspec.to_builtins(options) if isinstance(options, Options) else options or {})


async def collect(events: Events, on_event: Callable[[messages.Event], object] | None) -> Document:
    pages: list[Page] = []
    summary = Summary()
    async with contextlib.aclosing(events):
        async for event in events:
            if on_event:
                on_event(event)
            if isinstance(event, messages.PageRead):
                pages.append(event.page)
            elif isinstance(event, messages.Done):
                summary = event
    return Document.assemble(pages, summary)


def _accumulate_flags(event: messages.Event, troubled: Summary) -> None:
    """Note failed and flagged pages in `troubled`, and add them all to the closing event."""
    if isinstance(event, messages.PageRead):
        troubled.failed_pages += [event.page.index] if event.page.error else []
        troubled.flagged_pages += [event.page.index] if event.page.review else []
    elif isinstance(event, messages.Done):
        event.failed_pages = sorted({*event.failed_pages, *troubled.failed_pages})
        event.flagged_pages = sorted({*event.flagged_pages, *troubled.flagged_pages})
        event.reconcile()


class AsyncClient:
    """Talks to the first of `boxes` that is up and has room. Calls may overlap freely.

    `patience` is how many seconds a box may stay out of reach before a call gives up on it.
    `name` says who this is when a box without keys shares out turns; by default, the process.
    """

    def __init__(
        self,
        boxes: BoxAddresses = DEFAULT_ENDPOINT,
        *,
        patience: float = PATIENCE_SECONDS,
        name: str = "",
        wait_when_busy: bool = True,
    ) -> None:
        listed = [boxes] if isinstance(boxes, Box | str) else boxes
        self.boxes = [Box(box) if isinstance(box, str) else box for box in listed]
        if not self.boxes:
            raise ConfigurationError("a client needs at least one box")
        if "/" in name or len(name.encode()) > MAX_NAME_BYTES:
            raise ConfigurationError(
                f"a client's name has no slash, and {MAX_NAME_BYTES} bytes at most"
            )
        self.patience = patience
        self._name = name
        self._wait_when_busy = wait_when_busy
        self._turns: tuple[asyncio.AbstractEventLoop, asyncio.Semaphore] | None = None

    async def parse(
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
        """Send a file and give its document. `deadline` is in seconds from now.

        With `acknowledge=False` the result stays on the box until you call `acknowledge`.
        With `hold=False` no page of it waits in the box's review queue. With a `review_id`,
        `corrections` knows the job by that, and not by its own id.
        """
        request = _make_parse_request(options, job_id, acknowledge, hold)
        request.review_id = review_id
        async with self._turn(deadline) as left:
            events = self._follow(request, OutgoingFile(source), -1, left, not job_id, acknowledge)
            return await collect(events, on_event)

    def events(
        self,
        source: FileSource,
        options: JobOptions = None,
        *,
        job_id: str | None = None,
        deadline: float | None = None,
        acknowledge: bool = True,
    ) -> Events:
        """Send a file and give each event once, in order.

        The result is erased from the box when you ask for the event after `Done`. If you stop
        early the job is cancelled, unless you named it and so can `resume` it.
        """
        request = _make_parse_request(options, job_id, acknowledge)
        return self._follow(request, OutgoingFile(source), -1, deadline, not job_id, acknowledge)

    async def submit(
        self,
        source: FileSource,
        options: JobOptions = None,
        *,
        job_id: str,
        deadline: float | None = None,
    ) -> messages.Accepted:
        """Send a file, and return once it is safe on the box. `resume` gives its events."""
        request = _make_parse_request(options, job_id, acknowledge=False)
        async with self._turn(deadline) as left:
            reply = await self.request(request, source, left)
        assert isinstance(reply, messages.Accepted)
        return reply

    def resume(
        self,
        job_id: str,
        after: int = -1,
        *,
        deadline: float | None = None,
        acknowledge: bool = True,
    ) -> Events:
        """The events of an earlier job, from the one after `seq` number `after`."""
        request = messages.Resume(1, job_id, after)
        return self._follow(request, None, after, deadline, False, acknowledge)

    async def acknowledge(self, job_id: str) -> None:
        """Erase the result of a job that has ended. It is no error if that was done before."""
        with (
            contextlib.closing(self._open_session(None)) as session,
            contextlib.suppress(UnknownJobError),
        ):
            await self._ask_holder(session, messages.Ack(1, job_id))

    async def open_stack(
        self,
        options: JobOptions = None,
        *,
        job_id: str | None = None,
        deadline: float | None = None,
        sheets: int = 0,
    ) -> "AsyncStack":
        """Begin a document that is fed sheet by sheet. It stays with the box that takes it.

        `deadline` is for the whole stack. To carry on with one, give its `job_id` and the number
        of `sheets` that it has.
        """
        job_id = job_id or new_job_id()
        with contextlib.closing(self._open_session(deadline)) as session:
            if sheets:
                await self._ask_holder(session, messages.Resume(1, job_id))
            else:
                request = messages.Open(1, job_id, options=_encode_options(options))
                await session.ask(self.boxes, request)
        assert session.box
        home = copy.copy(self)
        home.boxes = [session.box]
        return AsyncStack(home, job_id, sheets)

    async def cancel(self, job_id: str) -> None:
        with contextlib.closing(self._open_session(None)) as session:
            await self._ask_holder(session, messages.Cancel(1, job_id))

    async def corrections(self, job_id: str) -> Corrections:
        """What a person has changed in a job's flagged pages, and which still wait."""
        with contextlib.closing(self._open_session(None)) as session:
            reply = await self._ask_holder(session, messages.GetCorrections(1, job_id))
        assert isinstance(reply, messages.CorrectionsReply)
        return reply.corrections

    async def status(self, *, deadline: float | None = None) -> Status:
        reply = await self.request(messages.GetStatus(1), deadline=deadline)
        assert isinstance(reply, messages.StatusReply)
        return reply.status

    async def request(
        self,
        request: messages.Request,
        content: FileSource | None = None,
        deadline: float | None = None,
    ) -> messages.Reply:
        """Send any request of the protocol, and give its first reply."""
        with contextlib.closing(self._open_session(deadline)) as session:
            return await session.ask(
                self.boxes, request, None if content is None else OutgoingFile(content)
            )

    async def _wait(self, sockets: list[zmq.Socket[bytes]], seconds: float) -> None:
        import asyncio  # here, to spare the blocking client its import

        from zmq.asyncio import Poller

        if not sockets:
            return await asyncio.sleep(seconds)
        poller = Poller()
        for socket in sockets:
            poller.register(socket, zmq.POLLIN)
        await poller.poll(seconds * 1000 + 1)
        return None

    @contextlib.asynccontextmanager
    async def _turn(self, deadline: float | None) -> AsyncIterator[float | None]:
        """Wait until few enough files are on their way, and give what is left of `deadline`."""
        import asyncio

        began, loop = time.monotonic(), asyncio.get_running_loop()
        if not self._turns or self._turns[0] is not loop:
            self._turns = loop, asyncio.Semaphore(PARSES_AT_ONCE)
        turns = self._turns[1]
        try:
            async with asyncio.timeout(deadline):
                await turns.acquire()
        except TimeoutError:
            raise DeadlineError("the deadline passed while earlier files were sent") from None
        try:
            yield deadline and deadline - (time.monotonic() - began)
        finally:
            turns.release()

    def _open_session(self, deadline: float | None) -> RetryingSession:
        return RetryingSession(
            self._wait, self.patience, deadline, self._name, self._wait_when_busy
        )

    async def _ask_holder(
        self, session: RetryingSession, request: messages.Request
    ) -> messages.Reply:
        """Ask each box in turn, until one knows the job."""
        failures: list[UnknownJobError | UnreachableError] = []
        for box in self.boxes:
            try:
                return await session.ask([box], request)
            except (UnknownJobError, UnreachableError) as failure:
                failures.append(failure)
        raise max(failures, key=lambda failure: failure.retry)

    async def _follow(
        self,
        request: messages.Parse | messages.Resume,
        content: OutgoingFile | None,
        after: int,
        deadline: float | None,
        disposable: bool,
        acknowledge: bool,
    ) -> Events:
        session = self._open_session(deadline)
        troubled = Summary()  # of the pages given, which may come from more than one box
        farewell: list[messages.Request] = []
        if disposable:
            farewell = [messages.Cancel(1, request.id), messages.Ack(1, request.id)]
        try:
            try:
                if content is None:
                    reply = await self._ask_holder(session, request)
                else:
                    reply = await session.ask(self.boxes, request, content)
            except PageboxError as error:
                if not isinstance(error, DeadlineError):
                    farewell = []  # it was refused, so there is no job to end
                raise
            while not isinstance(reply, messages.Error):
                assert isinstance(reply, messages.Event) and reply.seq is not None
                if reply.seq > after:
                    after = reply.seq
                    _accumulate_flags(reply, troubled)
                    yield reply
                if isinstance(reply, messages.Done):
                    break
                try:
                    reply = await session.receive()
                except ConnectionLostError:
                    reply = await self._recover(session, request, content, after)
            if acknowledge:
                # The caller has the result: a box that cannot erase it now will when it expires.
                with contextlib.suppress(PageboxError):
                    await session.tell(messages.Ack(1, request.id))
            farewell = []
            if isinstance(reply, messages.Error):
                raise reply.exception()
        finally:
            session.close(*farewell)

    async def _recover(
        self,
        session: RetryingSession,
        request: messages.Parse | messages.Resume,
        content: OutgoingFile | None,
        after: int,
    ) -> messages.Reply:
        """Resume where the job is. If that box stays away or has lost it, send the file again."""
        assert session.box
        home = session.box
        others = [box for box in self.boxes if box != home]
        try:
            return await session.ask([home], messages.Resume(1, request.id, after))
        except (UnknownJobError, UnreachableError) as failure:
            if content is None or (failure.retry and not others):
                raise
        return await session.ask([*others, home], request, content)


class AsyncStack:
    """A document being fed. `events` may run in one task while another appends."""

    def __init__(self, client: AsyncClient, job_id: str, sheets: int) -> None:
        self.job_id = job_id
        self.sheets = sheets
        self._client = client

    async def append(self, source: FileSource) -> None:
        """Returns once the sheet is safe on the box."""
        request = messages.Append(1, self.job_id, self.sheets)
        await self._client.request(request, source)
        self.sheets += 1

    async def close(self) -> None:
        await self._client.request(messages.Close(1, self.job_id, self.sheets))

    async def cancel(self) -> None:
        """Give the stack up, and erase the pages that were read."""
        with contextlib.suppress(UnknownJobError):  # a loop over `events` may erase them first
            await self._client.cancel(self.job_id)
            await self._client.request(messages.Ack(1, self.job_id))

    def events(self, *, acknowledge: bool = True) -> Events:
        return self._client.resume(self.job_id, acknowledge=acknowledge)

    async def result(self, *, acknowledge: bool = True) -> Document:
        """Close the stack and give its document."""
        await self.close()
        return await collect(self.events(acknowledge=acknowledge), None)

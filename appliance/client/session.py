"""One call's dealings with the boxes: reconnecting, waiting when busy, and trying the next."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from appliance.client.connection import (
    Connection,
    ConnectionLostError,
    HandshakeCutError,
    Wait,
    explain_denial,
)
from appliance.client.sources import OutgoingFile
from appliance.protocol import messages
from appliance.protocol.endpoints import DEFAULT_ENDPOINT
from appliance.protocol.keys import ClientKey, read_key
from appliance.protocol.limits import PIECE_BYTES
from appliance.service.errors import (
    AccessDeniedError,
    BadRequestError,
    BusyError,
    DeadlineError,
    DiskFullError,
    UnreachableError,
)
from backends.errors import PageboxError

RECONNECT_SECONDS = 0.1
# A box may hang up on a wrong key before it has said why. One that is stopping does so only once.
CUTS_OF_A_REFUSAL = 5
# A request that breaks the connection this often in a row is itself the cause.
MAX_BREAKS = 20


@dataclass(frozen=True)
class Box:
    """A daemon, and the file from `pagebox keys create` if it asks for a key."""

    endpoint: str = DEFAULT_ENDPOINT
    key_file: Path | str | None = None


class RetryingSession:
    def __init__(
        self, wait: Wait, patience: float, seconds: float | None, name: str, wait_when_busy: bool
    ) -> None:
        self.box: Box | None = None  # the one that gave the last reply
        self._wait = wait
        self._patience = patience
        self._name = name
        self._wait_when_busy = wait_when_busy
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._connection: Connection | None = None

    @property
    def seconds_left(self) -> float | None:
        if math.isinf(self._deadline):
            return None
        return max(self._deadline - time.monotonic(), 1e-3)

    async def ask(
        self, boxes: Sequence[Box], request: messages.Request, content: OutgoingFile | None = None
    ) -> messages.Reply:
        """Give the first reply of the first box that takes the request."""
        last_contact, breaks = time.monotonic(), 0
        cuts: Counter[str] = Counter()
        while True:
            refusals: list[PageboxError] = []
            for box in boxes:
                try:
                    connection = await self._connect(box)
                except ConnectionLostError as loss:
                    is_cut = isinstance(loss, HandshakeCutError)
                    cuts[box.endpoint] = cuts[box.endpoint] + 1 if is_cut else 0
                    if cuts[box.endpoint] >= CUTS_OF_A_REFUSAL:
                        refusals.append(explain_denial(box.endpoint, bool(box.key_file)))
                    continue
                except AccessDeniedError as refusal:
                    refusals.append(refusal)
                    continue
                try:
                    await self._send(connection, request, content)
                    return await self.receive()
                except ConnectionLostError:
                    last_contact, breaks = time.monotonic(), breaks + 1
                except (BusyError, DiskFullError) as refusal:
                    refusals.append(refusal)
            if waits := [error.retry_after for error in refusals if isinstance(error, BusyError)]:
                if not self._wait_when_busy:
                    raise BusyError("the box is busy: try again later", min(waits))
                await self._pause(min(waits))
                last_contact = time.monotonic()
            elif len(refusals) == len(boxes):
                raise refusals[0]
            elif time.monotonic() - last_contact >= self._patience or breaks >= MAX_BREAKS:
                raise refusals[0] if refusals else _unreachable(boxes)
            else:
                await self._pause(RECONNECT_SECONDS)

    async def tell(self, request: messages.Request) -> None:
        """Make a request of the box that replied last, on the same connection if it holds."""
        assert self.box and self._connection
        try:
            self._connection.send(request)
            await self.receive()
        except ConnectionLostError:
            await self.ask([self.box], request)

    async def receive(self) -> messages.Reply:
        """The next reply.

        A refusal is raised. An error that ends a job is an event, and is returned.
        """
        assert self._connection
        reply = await self._connection.receive()
        if isinstance(reply, messages.Error) and reply.seq is None:
            raise reply.exception()
        return reply

    def close(self, *farewell: messages.Request) -> None:
        if self._connection:
            self._connection.close(*farewell)
            self._connection = None

    async def _send(
        self, connection: Connection, request: messages.Request, content: OutgoingFile | None
    ) -> None:
        """The box has room for a large file, or refuses it, when it answers the first piece."""
        whole = None
        if content and content.size > PIECE_BYTES:
            if not isinstance(request, messages.Parse | messages.Append):
                raise BadRequestError("only `parse` and `append` take a file")
            for offset, piece in content.pieces():
                connection.send(messages.Piece(1, request.id, offset, content.size), piece)
                await self.receive()
            request = msgspec.structs.replace(request, size=content.size)
        elif content:
            ((_, whole),) = content.pieces()
        if isinstance(request, messages.Parse | messages.Open):
            request.deadline = self.seconds_left
        connection.send(request, whole)

    async def _connect(self, box: Box) -> Connection:
        self.close()
        key = read_key(Path(box.key_file), ClientKey) if box.key_file else None
        self.box = box
        self._connection = Connection(box.endpoint, key, self._name, self._wait, self._deadline)
        await self._connection.connect()
        return self._connection

    async def _pause(self, seconds: float) -> None:
        self.close()
        await self._wait([], min(seconds, self.seconds_left or seconds))
        if time.monotonic() >= self._deadline:
            raise DeadlineError("the deadline passed before a box could take the request")


def _unreachable(boxes: Sequence[Box]) -> UnreachableError:
    endpoints = ", ".join(box.endpoint for box in boxes)
    key = " Is the key from that box?" if any(box.key_file for box in boxes) else ""
    return UnreachableError(f"no answer from {endpoints}: is `pagebox serve` running there?{key}")

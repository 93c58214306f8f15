"""Stands between the network and ZeroMQ, and lets bytes through only when there is memory for them.

ZeroMQ takes any number of connections, and reads each frame whole before it tells anyone, even in
the handshake. The length of a frame is never encrypted, so the gate can hold back its sender.
"""

import asyncio
import contextlib
import logging
import socket
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from appliance.service.network.sockets import name_peer

log = logging.getLogger(__name__)

# ZMTP, as in https://rfc.zeromq.org/spec/23/
VERSION_BYTE, MORE_FLAG, LONG_FRAME_FLAG, READY = 10, 0x01, 0x02, b"\x05READY"
GREETING_BYTES, OLD_GREETING_BYTES = 64, 12  # of version 3, and of version 2
CURVE_OVERHEAD_BYTES = 33
LONGEST_PING_BYTES = 23 + CURVE_OVERHEAD_BYTES

# All that may be sent before the handshake succeeds. CURVE needs about 600.
HANDSHAKE_BYTES = 8 << 10
# When every place is taken, a connection that has not shaken hands by then makes way.
HANDSHAKE_SECONDS = 1.0
# Frames up to this size never wait for other connections, so that `status` and `cancel` get by.
SHORT_FRAME_BYTES = 32 << 10
# Of such frames, on one connection, that the daemon has not yet received.
SHORT_BACKLOG_BYTES = 128 << 10
FRAME_COST_BYTES = 64  # ZeroMQ's own record of it
# Larger frames have an allowance of their own, so that pieces never wait behind a whole file.
MEDIUM_FRAME_BYTES = 16 << 20
MEDIUM_ALLOWANCE_BYTES, LARGE_ALLOWANCE_BYTES = 128 << 20, 256 << 20
# A sender that holds memory with half a request is dropped after this much silence.
STALL_SECONDS = 60.0
CHUNK_BYTES = 256 << 10
FULL_RETRY_SECONDS = 0.05


class Allowance:
    """Bytes of memory, lent in the order asked. More than it has is lent only to one at a time."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lent = 0
        self._line = asyncio.Lock()
        self._returned = asyncio.Event()

    async def borrow(self, size: int) -> Callable[[], None]:
        """Wait for `size` bytes, and give the function that returns them."""
        async with self._line:
            while self._lent and self._lent + size > self._limit:
                self._returned.clear()
                await self._returned.wait()
            self._lent += size
        return partial(self._give_back, size)

    def _give_back(self, size: int) -> None:
        self._lent -= size
        self._returned.set()


class Allowances:
    """Shared by all of a daemon's endpoints."""

    def __init__(self, largest_frame: int) -> None:
        self.largest_frame = largest_frame + CURVE_OVERHEAD_BYTES
        self.medium = Allowance(MEDIUM_ALLOWANCE_BYTES)
        self.large = Allowance(LARGE_ALLOWANCE_BYTES)


class Relay:
    """One connection through the gate."""

    def __init__(
        self, outer: socket.socket, inner: socket.socket, allowances: Allowances, guarded: bool
    ) -> None:
        self.peer = name_peer(outer)
        self.opened = time.monotonic()
        self.admitted = not guarded
        self._outer, self._inner = outer, inner
        self._allowances = allowances
        self._loop = asyncio.get_running_loop()
        self._loans: deque[Callable[[], None]] = deque()  # of frames not yet claimed
        self._short_backlog = 0
        self._claimed = asyncio.Event()
        self._stall: asyncio.Timeout | None = None

    async def run(self) -> None:
        replies = asyncio.create_task(self._pass_replies())
        try:
            with contextlib.suppress(OSError, EOFError):
                await self._pass_requests()
            with contextlib.suppress(OSError):  # what it has sent is still carried out
                self._inner.shutdown(socket.SHUT_WR)
                await asyncio.wait([replies], timeout=HANDSHAKE_SECONDS)
        finally:
            replies.cancel()
            await asyncio.wait([replies])
            self._outer.close()
            self._inner.close()
            while self._loans:
                self._loans.pop()()

    def claim(self, size: int) -> Callable[[], None]:
        """The daemon has received a frame. Give the function to call when it has let go of it."""
        self._short_backlog = 0
        self._claimed.set()
        give_back = self._loans.popleft() if size > SHORT_FRAME_BYTES and self._loans else None
        self._note_progress()
        return give_back or (lambda: None)

    async def _pass_requests(self) -> None:
        try:
            async with asyncio.timeout(None) as self._stall:
                await self._pass_greeting()
                while True:
                    await self._pass_frame()
        finally:
            self._stall = None

    async def _pass_greeting(self) -> None:
        """Passed on as it comes, since each side waits for a part of the other's."""
        greeting = await self._copy(VERSION_BYTE) + await self._copy(1)
        if greeting[0] != 0xFF or not greeting[VERSION_BYTE - 1] & 1 or not greeting[VERSION_BYTE]:
            raise EOFError
        old = greeting[VERSION_BYTE] < 3
        await self._copy((OLD_GREETING_BYTES if old else GREETING_BYTES) - len(greeting))

    async def _pass_frame(self) -> None:
        head = await self._read(2)
        if head[0] & LONG_FRAME_FLAG:
            head += await self._read(7)
        size = int.from_bytes(head[1:])
        # ZeroMQ answers heartbeats itself, so nothing would ever take them off the backlog.
        if size > LONGEST_PING_BYTES or head[0] & MORE_FLAG or not self.admitted:
            await self._make_room(size)
        await self._loop.sock_sendall(self._inner, head)
        while size:
            size -= len(await self._copy(min(size, CHUNK_BYTES)))
            self._note_progress()
            await asyncio.sleep(0)

    async def _make_room(self, size: int) -> None:
        allowances = self._allowances
        if not self.admitted and self._short_backlog + size > HANDSHAKE_BYTES:
            raise EOFError
        if size > allowances.largest_frame:
            log.info("closed a connection whose frame of %d bytes is over `max_frame_mb`", size)
            raise EOFError
        if size > SHORT_FRAME_BYTES:
            allowance = allowances.large if size > MEDIUM_FRAME_BYTES else allowances.medium
            self._loans.append(await allowance.borrow(size))
        else:
            self._short_backlog += size + FRAME_COST_BYTES
        self._note_progress()
        while self._short_backlog > SHORT_BACKLOG_BYTES:
            self._claimed.clear()
            await self._claimed.wait()

    def _note_progress(self) -> None:
        if self._stall and not self._stall.expired():
            holding = self._loans or self._short_backlog > SHORT_BACKLOG_BYTES
            self._stall.reschedule(self._loop.time() + STALL_SECONDS if holding else None)

    async def _read(self, size: int) -> bytes:
        content = b""
        while len(content) < size:
            content += await self._read_some(size - len(content))
        return content

    async def _copy(self, size: int) -> bytes:
        chunks = []
        while size:
            chunks.append(await self._read_some(size))
            await self._loop.sock_sendall(self._inner, chunks[-1])
            size -= len(chunks[-1])
        return b"".join(chunks)

    async def _read_some(self, size: int) -> bytes:
        if not (content := await self._loop.sock_recv(self._outer, size)):
            raise EOFError
        return content

    async def _pass_replies(self) -> None:
        handshake = b""
        with contextlib.suppress(OSError):
            while chunk := await self._loop.sock_recv(self._inner, CHUNK_BYTES):
                if not self.admitted:
                    handshake += chunk
                    self.admitted = READY in handshake
                await self._loop.sock_sendall(self._outer, chunk)
                await asyncio.sleep(0)
            self._outer.shutdown(socket.SHUT_RDWR)


class Gate:
    """Accepts connections, and relays each to ZeroMQ.

    `inner` is the path of ZeroMQ's socket. `announce` is told of each connection made to it.
    """

    def __init__(
        self,
        outer: socket.socket,
        inner: str,
        allowances: Allowances,
        max_connections: int,
        announce: Callable[[Relay], None],
        guarded: bool,
    ) -> None:
        self._outer = outer
        self._inner = inner
        self._allowances = allowances
        self._max_connections = max_connections
        self._announce = announce
        self._guarded = guarded  # by keys
        self._relays: dict[asyncio.Task[None], Relay] = {}  # oldest first

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                try:
                    relay = await self._accept()
                except OSError:  # the peer has gone already, or descriptors have run out
                    await asyncio.sleep(FULL_RETRY_SECONDS)
                    continue
                self._announce(relay)
                self._relays[task := group.create_task(relay.run())] = relay
                task.add_done_callback(self._relays.pop)
                await asyncio.sleep(0)

    async def _accept(self) -> Relay:
        outer, _ = await asyncio.get_running_loop().sock_accept(self._outer)
        with contextlib.ExitStack() as unless_opened:
            unless_opened.enter_context(outer)
            await self._wait_for_place()
            inner = unless_opened.enter_context(socket.socket(socket.AF_UNIX))
            relay = Relay(outer, inner, self._allowances, self._guarded)
            inner.connect(self._inner)  # ZeroMQ's own thread accepts it at once
            inner.setblocking(False)
            unless_opened.pop_all()
        return relay

    async def _wait_for_place(self) -> None:
        while len(self._relays) >= self._max_connections:
            overdue = time.monotonic() - HANDSHAKE_SECONDS
            strangers = [
                t for t, p in self._relays.items() if not p.admitted and p.opened < overdue
            ]
            for task in strangers:
                task.cancel()
            await asyncio.sleep(FULL_RETRY_SECONDS)

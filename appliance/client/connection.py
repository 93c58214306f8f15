"""One connection to one box."""

import itertools
import os
import sys
import time
from collections.abc import Awaitable, Callable

import msgspec
import zmq

from appliance.protocol import messages
from appliance.protocol.endpoints import check_endpoint
from appliance.protocol.keys import ClientKey
from appliance.service.errors import AccessDeniedError, ConfigurationError, DeadlineError

# Waits until one of the sockets can be read, or the seconds have passed.
Wait = Callable[[list[zmq.Socket[bytes]], float], Awaitable[None]]

CONNECT_SECONDS = 3.0
# After this much silence the box is asked for its status; after as much again it counts as down.
SILENCE_SECONDS = 10.0
# A file on its way holds up that question. No network worth using is slower than this.
SLOWEST_BYTES_PER_SECOND = 250_000
FAREWELL_MILLISECONDS = 200

REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
BROKEN = zmq.EVENT_CLOSED | zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
PROBE = messages.GetStatus(1, "probe")

_replies = msgspec.json.Decoder(messages.Reply)
_monitor_numbers = itertools.count()


class ConnectionLostError(Exception):
    """The box is down, or the way to it."""


class HandshakeCutError(ConnectionLostError):
    """The box took the connection and hung up: it is stopping, or it wants another key."""


def explain_denial(endpoint: str, with_key: bool) -> AccessDeniedError:
    return AccessDeniedError(
        f"{endpoint} refuses this key: it is revoked or another box's, or none is needed there"
        if with_key
        else f"{endpoint} needs a key: make one on that box with `pagebox keys create NAME`"
    )


class Connection:
    def __init__(
        self, endpoint: str, key: ClientKey | None, name: str, wait: Wait, deadline: float
    ) -> None:
        self._endpoint = endpoint
        self._has_key = key is not None
        self._wait = wait
        self._deadline = deadline
        self._upload_seconds = 0.0
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket = socket
        socket.linger = 0
        # The box shares out turns by the part before the slash.
        socket.routing_id = f"{name or os.getpid()}/{os.urandom(16).hex()}".encode()
        socket.reconnect_ivl = -1  # a silent reconnection would hide that the stream has ended
        socket.ipv6 = "[" in endpoint
        if key:
            socket.curve_serverkey = key.server.encode()
            socket.curve_publickey = key.public.encode()
            socket.curve_secretkey = key.secret.encode()
        self._monitor = socket.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | REFUSED | BROKEN,
            f"inproc://pagebox-monitor-{next(_monitor_numbers)}",
        )

    async def connect(self) -> None:
        check_endpoint(self._endpoint)
        try:
            self._socket.connect(self._endpoint)
        except zmq.ZMQError as error:
            raise ConfigurationError(f"cannot connect to {self._endpoint}: {error}") from error
        if not await self._readable([self._monitor], CONNECT_SECONDS):
            raise ConnectionLostError
        # pyzmq's own parser of these messages would import asyncio.
        event = int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder)
        if event & REFUSED:
            raise explain_denial(self._endpoint, self._has_key)
        if event & BROKEN:
            raise ConnectionLostError if event == zmq.EVENT_CLOSED else HandshakeCutError

    def send(self, request: messages.Request, content: bytes | None = None) -> None:
        frames = [msgspec.json.encode(request), *([] if content is None else [content])]
        self._upload_seconds += len(content or b"") / SLOWEST_BYTES_PER_SECOND
        try:
            self._socket.send_multipart(frames, zmq.DONTWAIT, copy=False)
        except zmq.Again as error:
            raise ConnectionLostError from error

    async def receive(self) -> messages.Reply:
        sockets = [self._socket, self._monitor]
        while True:
            if not await self._readable(sockets, SILENCE_SECONDS):
                self.send(PROBE)
                await self._readable(sockets, SILENCE_SECONDS + self._upload_seconds)
            if not self._socket.poll(0):
                raise ConnectionLostError
            self._upload_seconds = 0.0
            try:
                reply: messages.Reply = _replies.decode(self._socket.recv())
            except msgspec.DecodeError as error:
                raise ConfigurationError(
                    f"{self._endpoint} is not Pagebox, or is newer than this client: {error}"
                ) from error
            if not (isinstance(reply, messages.StatusReply) and reply.id == PROBE.id):
                return reply

    def close(self, *farewell: messages.Request) -> None:
        """Requests in `farewell` are sent if that is quick, and get no reply."""
        try:
            for request in farewell:
                self.send(request)
        except ConnectionLostError:
            farewell = ()
        self._socket.disable_monitor()
        self._monitor.close(0)
        self._socket.close(FAREWELL_MILLISECONDS if farewell else 0)

    async def _readable(self, sockets: list[zmq.Socket[bytes]], seconds: float) -> bool:
        until = time.monotonic() + seconds
        while not any(socket.poll(0) for socket in sockets):
            now = time.monotonic()
            if now >= self._deadline:
                raise DeadlineError("the deadline has passed")
            if now >= until:
                return False
            await self._wait(sockets, min(until, self._deadline) - now)
        return True

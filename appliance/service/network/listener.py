"""The daemon's sockets: who may connect, and how a reply gets back to them."""

import asyncio
import contextlib
import errno
import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import zmq
import zmq.asyncio
from zmq.auth.asyncio import AsyncioAuthenticator

from appliance.configuration import MEGABYTE, Configuration
from appliance.protocol.endpoints import check_endpoint, is_local
from appliance.protocol.keys import Keyring
from appliance.service.errors import AccessDeniedError, AlreadyRunningError, ConfigurationError
from appliance.service.jobs import Caller
from appliance.service.network.connections import Connections, OpenConnection
from appliance.service.network.gate import CURVE_OVERHEAD_BYTES, Allowances, Gate
from appliance.service.network.sockets import bind_endpoint
from appliance.service.uploads import Payload

ZAP_DOMAIN = "pagebox"
# Messages queued for each peer. The rest wait in the spool, at no cost in memory.
PEER_QUEUE = 16
# A ROUTER cannot say when one peer has room again, so a full one is tried at growing intervals.
FULL_PEER_RETRY_SECONDS = (0.002, 0.25)


class PeerGoneError(Exception):
    """The connection has closed. The client may come back and resume."""


@contextlib.contextmanager
def exclusive(lock: Path, what: str) -> Iterator[None]:
    with lock.open("a") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise AlreadyRunningError(f"another Pagebox daemon is using {what}") from error
        yield


@dataclass(frozen=True)
class Peer:
    """The sender of one request."""

    listener: "Listener"
    connection: OpenConnection
    envelope: tuple[bytes, ...]
    caller: Caller
    streams: bool  # a REQ socket takes one reply only

    @property
    def is_reviewer(self) -> bool:
        keyring = self.listener.keyring
        return keyring is not None and keyring.is_reviewer(self.caller.owner)

    def check_enrolled(self) -> None:
        if self.listener.keyring and not self.listener.keyring.admits(self.caller.owner):
            raise AccessDeniedError("this client's key has been revoked")

    async def try_send(self, reply: bytes | bytearray) -> bool:
        self.listener.connections.catch_up()
        if not self.connection.open:
            raise PeerGoneError
        try:
            frames = [*self.envelope, reply]
            await self.listener.socket.send_multipart(frames, zmq.DONTWAIT, copy=False)
        except zmq.Again:
            return False
        except zmq.ZMQError as error:
            raise PeerGoneError from error
        return True

    async def send(self, reply: bytes | bytearray) -> None:
        await self.send_in_turn(lambda: reply)

    async def send_in_turn(self, fetch: Callable[[], bytes | bytearray]) -> None:
        """Send the reply that `fetch` gives, once the connection has room.

        Replies to a full connection stand in line. Only the first is in memory, and is tried.
        """
        pause, longest = FULL_PEER_RETRY_SECONDS
        async with self.connection.line:
            reply = fetch()
            while not await self.try_send(reply):
                await asyncio.sleep(pause)
                pause = min(2 * pause, longest)


@dataclass(frozen=True)
class Listener:
    socket: zmq.asyncio.Socket
    keyring: Keyring | None
    connections: Connections
    gate: Gate

    async def receive(self) -> tuple[Peer, list[Payload]]:
        """The next request's sender and frames. Release each frame once it is not needed."""
        frames = await self.socket.recv_multipart(copy=False)
        last = frames[-1]
        streams = _read_property(last, "Socket-Type") != "REQ"
        # A REQ socket ends its envelope with an empty frame, and a DEALER may imitate that.
        empty = [n for n, frame in enumerate(frames[: 2 if streams else 3]) if not len(frame)]
        cut = empty[0] + 1 if empty else 1
        envelope = tuple(frame.bytes for frame in frames[:cut])
        owner = _read_property(last, "User-Id") if self.keyring else ""
        connection = self.connections.find(last)
        relay, payloads = connection.relay, [Payload(frame.buffer) for frame in frames[1:]]
        if relay:
            for payload in payloads:
                overhead = CURVE_OVERHEAD_BYTES if self.keyring else 0
                payload.on_release = relay.claim(len(payload.content) + overhead)
        for payload in payloads[: cut - 1]:
            payload.release()
        caller = Caller(owner, owner or (relay.peer if relay else "") + _name_program(envelope[0]))
        return Peer(self, connection, envelope, caller, streams), payloads[cut - 1 :]


def _name_program(routing_id: bytes) -> str:
    """Programs on loopback share an address. One may tell itself apart with an id `NAME/...`."""
    name, slash, _ = routing_id.partition(b"/")
    made_by_zeromq = name.startswith(b"\0")
    return f" {name.hex()}" if slash and not made_by_zeromq else ""


def _read_property(frame: zmq.Frame, name: str) -> str:
    try:
        return str(frame.get(name))
    except (zmq.ZMQError, UnicodeDecodeError):
        return ""


@dataclass(frozen=True)
class _Enrolled:
    keyring: Keyring

    def callback(self, domain: str, key: bytes) -> bool:
        return self.keyring.admits(key.decode())


@contextlib.contextmanager
def listening(configuration: Configuration) -> Iterator[list[Listener]]:
    """Bind the configured endpoints.

    Each endpoint has a socket of its own, so that one without keys can never name an owner.
    """
    keyring = Keyring(configuration.keys_folder)
    with contextlib.ExitStack() as stack:
        context = zmq.asyncio.Context()
        stack.callback(context.destroy, linger=0)
        authenticator = AsyncioAuthenticator(context)
        authenticator.configure_curve_callback(ZAP_DOMAIN, _Enrolled(keyring))
        authenticator.start()
        stack.callback(authenticator.stop)
        listeners, settings = [], configuration.server
        allowances = Allowances(int(settings.max_frame_mb * MEGABYTE))
        for endpoint in settings.bind:
            check_endpoint(endpoint)
            guarded = settings.keys_on_loopback or not is_local(endpoint)
            socket = context.socket(zmq.ROUTER)
            connections = stack.enter_context(contextlib.closing(Connections(socket)))
            _configure(socket, keyring if guarded else None)
            try:
                if endpoint.startswith("ipc://") and not endpoint.startswith("ipc://@"):
                    # Binding would take over the path of a live daemon without a word.
                    lock = Path(endpoint.removeprefix("ipc://") + ".lock")
                    stack.enter_context(exclusive(lock, endpoint))
                outer = stack.enter_context(bind_endpoint(endpoint))
            except OSError as error:
                taken = error.errno == errno.EADDRINUSE
                kind = AlreadyRunningError if taken else ConfigurationError
                raise kind(f"cannot listen on {endpoint}: {error.strerror or error}") from error
            inner = stack.enter_context(_bind_privately(socket))
            gate = Gate(
                outer,
                inner,
                allowances,
                settings.max_connections,
                connections.coming.append,
                guarded,
            )
            listeners.append(Listener(socket, keyring if guarded else None, connections, gate))
        yield listeners


@contextlib.contextmanager
def _bind_privately(socket: zmq.asyncio.Socket) -> Iterator[str]:
    """Give a path to the socket that only this process can use, and that a kill leaves nowhere."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = os.open(scratch, os.O_PATH)  # the path of a socket must be short
        socket.bind(f"ipc:///proc/self/fd/{folder}/socket")
        descriptor = os.open("socket", os.O_PATH, dir_fd=folder)
        os.close(folder)
    try:
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def _configure(socket: zmq.asyncio.Socket, keyring: Keyring | None) -> None:
    socket.router_mandatory = True
    # It lets a client come back at once under its routing id, but also take another's replies.
    socket.router_handover = not keyring
    socket.sndhwm = socket.rcvhwm = PEER_QUEUE
    if keyring:
        socket.curve_secretkey = keyring.server_key().secret.encode()
        socket.curve_server = True
        socket.zap_domain = ZAP_DOMAIN.encode()
        socket.zap_enforce_domain = True  # otherwise everyone gets in if the authenticator stops

"""The daemon's sockets: who may connect, and how a reply gets back to them."""

import asyncio
import contextlib
import fcntl
import ipaddress
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

import zmq
import zmq.asyncio
from zmq.auth.asyncio import AsyncioAuthenticator

from appliance.configuration import Configuration
from appliance.intake.limits import MAX_FILE_BYTES
from appliance.service.desk import Caller
from appliance.service.errors import AccessDeniedError, AlreadyRunningError, ConfigurationError
from appliance.service.keys import Keyring

ZAP_DOMAIN = "pagebox"
# Messages queued for each peer. The rest wait in the spool, at no cost in memory.
PEER_QUEUE = 16
CURVE_OVERHEAD_BYTES = 33
# A ROUTER cannot say when one peer has room again, so a full one is tried at growing intervals.
FULL_PEER_RETRY_SECONDS = (0.002, 0.25)
KEEPALIVE_SECONDS = 30


class PeerGoneError(Exception):
    """The connection has closed. The client may come back and resume."""


def is_local(endpoint: str) -> bool:
    """Host and interface names count as remote, since they could mean any address."""
    if endpoint.startswith("ipc://"):
        return True
    host = endpoint.removeprefix("tcp://").rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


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
    envelope: tuple[bytes, ...]
    caller: Caller
    streams: bool  # a REQ socket takes one reply only

    @property
    def connection(self) -> tuple["Listener", bytes]:
        return self.listener, self.envelope[0]

    @property
    def is_reviewer(self) -> bool:
        keyring = self.listener.keyring
        return keyring is not None and keyring.is_reviewer(self.caller.owner)

    def check_enrolled(self) -> None:
        if self.listener.keyring and not self.listener.keyring.admits(self.caller.owner):
            raise AccessDeniedError("this client's key has been revoked")

    async def try_send(self, reply: bytes | bytearray) -> bool:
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
        """Replies to a full connection stand in line. Only the first is in memory, and is tried."""
        pause, longest = FULL_PEER_RETRY_SECONDS
        async with self.listener.lines.setdefault(self.envelope[0], asyncio.Lock()):
            reply = fetch()
            while not await self.try_send(reply):
                await asyncio.sleep(pause)
                pause = min(2 * pause, longest)


@dataclass(frozen=True, eq=False)
class Listener:
    socket: zmq.asyncio.Socket
    keyring: Keyring | None
    lines: WeakValueDictionary[bytes, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def receive(self) -> tuple[Peer, list[zmq.Frame]]:
        frames = await self.socket.recv_multipart(copy=False)
        last = frames[-1]
        streams = _property(last, "Socket-Type") != "REQ"
        # A REQ socket ends its envelope with an empty frame, and a DEALER may imitate that.
        empty = [n for n, frame in enumerate(frames[: 2 if streams else 3]) if not len(frame)]
        cut = empty[0] + 1 if empty else 1
        owner = _property(last, "User-Id") if self.keyring else ""
        caller = Caller(owner, owner or _property(last, "Peer-Address"))
        return Peer(self, tuple(f.bytes for f in frames[:cut]), caller, streams), frames[cut:]


def _property(frame: zmq.Frame, name: str) -> str:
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
    """Each endpoint has a socket of its own, so that one without keys can never name an owner."""
    keyring = Keyring(configuration.keys_folder)
    with contextlib.ExitStack() as stack:
        context = zmq.asyncio.Context()
        stack.callback(context.destroy, linger=0)
        authenticator = AsyncioAuthenticator(context)
        authenticator.configure_curve_callback(ZAP_DOMAIN, _Enrolled(keyring))
        authenticator.start()
        stack.callback(authenticator.stop)
        listeners = []
        for endpoint in configuration.server.bind:
            guarded = configuration.server.keys_on_loopback or not is_local(endpoint)
            listener = Listener(context.socket(zmq.ROUTER), keyring if guarded else None)
            _configure(listener, endpoint)
            try:
                if endpoint.startswith("ipc://") and not endpoint.startswith("ipc://@"):
                    # ZeroMQ would take over the path of a live daemon without a word.
                    lock = Path(endpoint.removeprefix("ipc://") + ".lock")
                    stack.enter_context(exclusive(lock, endpoint))
                listener.socket.bind(endpoint)
            except (zmq.ZMQError, OSError) as error:
                taken = error.errno == zmq.EADDRINUSE
                kind = AlreadyRunningError if taken else ConfigurationError
                raise kind(f"cannot listen on {endpoint}: {error.strerror}") from error
            listeners.append(listener)
        yield listeners


def _configure(listener: Listener, endpoint: str) -> None:
    socket = listener.socket
    socket.router_mandatory = True
    socket.router_handover = True  # a client that chose its routing id may reconnect with it
    socket.sndhwm = socket.rcvhwm = PEER_QUEUE
    socket.maxmsgsize = MAX_FILE_BYTES + CURVE_OVERHEAD_BYTES
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = KEEPALIVE_SECONDS
    socket.ipv6 = "[" in endpoint
    if listener.keyring:
        socket.curve_secretkey = listener.keyring.server_key().secret.encode()
        socket.curve_server = True
        socket.zap_domain = ZAP_DOMAIN.encode()
        socket.zap_enforce_domain = True  # otherwise everyone gets in if the authenticator stops

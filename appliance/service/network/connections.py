"""Which of a socket's connections are open.

ZeroMQ addresses a reply by routing id, which a peer chooses. Unless replies stopped with the
connection that asked for them, the next peer to claim that id would get them.
"""

import asyncio
import sys
from collections import deque
from dataclasses import dataclass, field

import zmq
import zmq.asyncio

from appliance.service.network.gate import Relay


@dataclass(eq=False)
class OpenConnection:
    relay: Relay | None  # None once it has closed
    unanswered: int = 0  # requests and streams
    streams: dict[str, asyncio.Task[None]] = field(default_factory=dict)  # by job
    line: asyncio.Lock = field(default_factory=asyncio.Lock)  # of replies that wait for room

    @property
    def open(self) -> bool:
        return self.relay is not None

    def end(self) -> None:
        self.relay = None
        for stream in self.streams.values():
            stream.cancel()


class Connections:
    """Follows a socket's connections as they open and close. Make it before that is bound."""

    def __init__(self, socket: zmq.asyncio.Socket) -> None:
        self.coming: deque[Relay] = deque()  # ZeroMQ accepts them in this order
        self._open: dict[int, OpenConnection] = {}  # by file descriptor
        address = f"inproc://connections-{id(self)}"
        socket.monitor(address, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._socket = socket
        self._events: zmq.Socket[bytes] = zmq.Socket(socket.context, zmq.PAIR)
        self._events.rcvhwm = 0  # a full queue would stop all of ZeroMQ's traffic
        self._events.connect(address)
        asyncio.get_running_loop().add_reader(self._events.fileno(), self.catch_up)
        self.catch_up()

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._events.fileno())
        self._socket.disable_monitor()
        self._events.close(0)

    def find(self, frame: zmq.Frame) -> OpenConnection:
        """The connection that a frame came on, which may have closed since."""
        self.catch_up()
        return self._open.get(int(frame.get(zmq.SRCFD))) or OpenConnection(None)

    def catch_up(self) -> None:
        while self._events.poll(0):
            event = self._events.recv_multipart()[0]
            kind, descriptor = (int.from_bytes(x, sys.byteorder) for x in (event[:2], event[2:]))
            if ended := self._open.pop(descriptor, None):
                ended.end()
            if kind == zmq.EVENT_ACCEPTED:
                self._open[descriptor] = OpenConnection(self.coming.popleft())

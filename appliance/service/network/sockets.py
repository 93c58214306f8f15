"""Listens on an endpoint as ZeroMQ spells it, with a plain socket."""

import socket
import struct
from pathlib import Path

import psutil

KEEPALIVE_SECONDS = 30
CREDENTIALS = struct.Struct("iII")  # pid, uid and gid


def bind_endpoint(endpoint: str) -> socket.socket:
    scheme, _, place = endpoint.partition("://")
    listening = _bind_unix(place) if scheme == "ipc" else _bind_tcp(place)
    listening.setblocking(False)
    return listening


def name_peer(connection: socket.socket) -> str:
    """Its address or, on an ipc endpoint, its process."""
    if connection.family != socket.AF_UNIX:
        return str(connection.getpeername()[0])
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size)
    return f"process {CREDENTIALS.unpack(credentials)[0]}"


def _bind_unix(path: str) -> socket.socket:
    if path.startswith("@"):
        path = "\0" + path[1:]
    elif Path(path).is_socket():
        Path(path).unlink()
    return socket.create_server(path, family=socket.AF_UNIX, backlog=socket.SOMAXCONN)


def _bind_tcp(place: str) -> socket.socket:
    host, _, port = place.rpartition(":")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    of_interface = (a.address for a in psutil.net_if_addrs().get(host, ()) if a.family == family)
    address = next(of_interface, "" if host == "*" else host.strip("[]"))
    listening = socket.create_server(
        (address, int(port)),
        family=family,
        backlog=socket.SOMAXCONN,
        dualstack_ipv6=family == socket.AF_INET6,
    )
    # Each connection inherits these.
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, KEEPALIVE_SECONDS)
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, KEEPALIVE_SECONDS)
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening

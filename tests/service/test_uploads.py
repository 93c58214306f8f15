"""Files in pieces, and what bounds the daemon's memory while they arrive."""

import asyncio
import socket

import pytest
import zmq
import zmq.asyncio

from appliance.client import Box, Client, new_job_id
from appliance.client.sources import OutgoingFile
from appliance.errors import TooLargeError, UnreadableFileError
from appliance.protocol.keys import Keyring
from appliance.protocol.limits import PIECE_BYTES
from appliance.service.network import gate
from appliance.service.network.sockets import bind_endpoint
from tests.support.daemons import PATIENCE_SECONDS, texts, until
from tests.support.stand_in import document

LARGE = b"PAGES" + bytes(2 * PIECE_BYTES) + b"\none"


def greeting(mechanism):
    return (b"\xff" + bytes(8) + b"\x7f\x03\x01" + mechanism).ljust(gate.GREETING_BYTES, b"\0")


def frame_head(size):
    return b"\x02" + size.to_bytes(8)


def dial(daemon):
    daemon_port = int(daemon.endpoint.rpartition(":")[2])
    return socket.create_connection(("127.0.0.1", daemon_port), PATIENCE_SECONDS)


def test_a_large_file_gets_through_a_box_that_takes_only_pieces(start_daemon, connect, tmp_path):
    daemon, job = start_daemon(server={"max_frame_mb": 4}, queue={"max_file_mb": 9}), new_job_id()
    (path := tmp_path / "large").write_bytes(LARGE)
    events = daemon.client.events(path, job_id=job, acknowledge=False)
    path.unlink()
    assert [event.seq for event in events] == [0, 1, 2]
    assert texts(daemon.client.parse(LARGE, job_id=job)) == ["one"]
    stack = daemon.client.open_stack()
    stack.append(LARGE)
    assert texts(stack.result()) == ["one"]
    assert daemon.client.status().totals.pages == 2
    with pytest.raises(TooLargeError):
        daemon.client.parse(LARGE * 2)
    assert not any(daemon.spool.iterdir())
    connect(daemon).send("parse", new_job_id(), LARGE)
    until(lambda: "max_frame_mb" in daemon.log.read_text())


def test_pieces_must_follow_each_other_and_go_with_their_connection(daemon, connect):
    wire, job, file = connect(daemon), new_job_id(), document("one")
    size = len(file)
    for op, frames, keys, answer in [
        ("piece", [file[4:]], {"offset": 4}, "gap"),
        ("piece", [file + b"!"], {"offset": 0}, "bad_request"),
        ("piece", [file[:4]], {"offset": 0}, "ok"),
        ("parse", [], {}, "gap"),
        ("piece", [file[:4]], {"offset": 0}, "ok"),
        ("piece", [file[4:]], {"offset": 4}, "ok"),
        ("parse", [], {}, "accepted"),
    ]:
        reply = wire.ask(op, job, *frames, size=size, **keys)
        assert reply.get("code", reply["event"]) == answer
    assert texts(daemon.client.parse(file, job_id=job)) == ["one"]
    gone = connect(daemon)
    assert gone.ask("piece", job, b"private", offset=0, size=100)["event"] == "ok"
    assert connect(daemon).ask("piece", job, b"more", offset=7, size=100)["code"] == "gap"
    gone.socket.close(0)
    until(lambda: daemon.client.parse(LARGE) and not any(daemon.spool.iterdir()))


def test_a_file_that_changes_on_its_way_is_not_sent(tmp_path):
    (path := tmp_path / "large").write_bytes(LARGE)
    pieces = OutgoingFile(path).pieces()
    next(pieces)
    path.write_bytes(LARGE + b"more")
    with pytest.raises(UnreadableFileError, match="changed"):
        next(pieces)


def test_a_stranger_can_fill_neither_memory_nor_the_connections(start_daemon, tmp_path):
    (keyring := Keyring(tmp_path / "keys")).create("kiosk", tmp_path / "kiosk.key")
    server = {"keys_on_loopback": True, "max_connections": 2}
    daemon = start_daemon(paths={"keys": keyring.folder}, server=server)
    client = Client(Box(daemon.endpoint, tmp_path / "kiosk.key"), patience=60)
    assert texts(client.parse(LARGE)) == ["one"]
    with dial(daemon) as stranger, pytest.raises(ConnectionError):
        stranger.sendall(greeting(b"CURVE") + frame_head(1 << 30) + bytes(64 << 20))
    with dial(daemon), dial(daemon):
        assert client.status().version


def test_a_connection_past_the_limit_waits_for_a_place(start_daemon, connect):
    daemon = start_daemon(server={"max_connections": 1})
    first = connect(daemon)
    first.ask("status", None)
    second = connect(daemon)
    second.send("status", None)
    assert not second.socket.poll(300)
    first.socket.close(0)
    assert second.receive()["event"] == "status"


def test_a_whole_file_waits_for_memory_while_pieces_go_by(daemon, connect):
    daemon.wait_until_ready()
    wire, whole = connect(daemon), b"PAGES" + bytes(gate.MEDIUM_FRAME_BYTES) + b"\none"
    ready = b"\x05READY\x0bSocket-Type\0\0\0\x06DEALER"
    with dial(daemon) as slow:
        slow.sendall(greeting(b"NULL") + bytes([4, len(ready)]) + ready)
        slow.sendall(frame_head(gate.LARGE_ALLOWANCE_BYTES) + bytes(32 << 20))
        wire.send("parse", job := new_job_id(), whole)
        assert texts(daemon.client.parse(LARGE)) == ["one"]
        assert not wire.socket.poll(300)
    assert wire.rest()[-1]["event"] == "done"
    daemon.client.acknowledge(job)


@pytest.mark.parametrize("sent", [frame_head(1 << 20) + b"half", b"\x01\x01x" * 5000])
def test_a_request_that_never_ends_loses_its_connection_and_its_memory(monkeypatch, sent):
    monkeypatch.setattr(gate, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(gate, "HANDSHAKE_SECONDS", 0)

    async def stall():
        (sender, outer), (inner, zeromq) = socket.socketpair(), socket.socketpair()
        allowances, loop = gate.Allowances(1 << 30), asyncio.get_running_loop()
        for end in (outer, inner, zeromq):
            end.setblocking(False)
        with sender, zeromq:
            sender.sendall(greeting(b"NULL") + sent)
            passing = asyncio.create_task(gate.Relay(outer, inner, allowances, False).run())
            passed = 0
            while chunk := await loop.sock_recv(zeromq, 1 << 16):
                passed += len(chunk)
            await passing
        await allowances.medium.borrow(gate.MEDIUM_ALLOWANCE_BYTES)
        return passed

    assert asyncio.run(asyncio.wait_for(stall(), PATIENCE_SECONDS)) < 10_000


@pytest.mark.parametrize("guarded", [False, True])
def test_heartbeats_never_fill_the_backlog_of_a_connection(monkeypatch, tmp_path, guarded):
    monkeypatch.setattr(gate, "SHORT_BACKLOG_BYTES", 2000)
    pings, pass_frame = [], gate.Relay._pass_frame

    async def count(passage):
        pings.append(await pass_frame(passage))

    async def ask_after_heartbeats():
        inner, outer = f"{tmp_path}/in", f"ipc://{tmp_path}/out"
        with (
            zmq.asyncio.Context() as context,
            context.socket(zmq.ROUTER) as box,
            context.socket(zmq.DEALER) as client,
            bind_endpoint(outer) as listening,
        ):
            client.linger, client.heartbeat_ivl, client.heartbeat_timeout = 0, 1, 600_000
            if guarded:
                box.curve_server = True
                client.curve_serverkey, box.curve_secretkey = zmq.curve_keypair()
                client.curve_publickey, client.curve_secretkey = zmq.curve_keypair()
            box.bind(f"ipc://{inner}")
            passing = asyncio.create_task(
                gate.Gate(listening, inner, gate.Allowances(1 << 20), 1, id, guarded).run()
            )
            client.connect(outer)
            while len(pings) < 100:
                await asyncio.sleep(0.01)
            await client.send(b"request")
            received = await box.recv_multipart()
            passing.cancel()
        return received[-1]

    monkeypatch.setattr(gate.Relay, "_pass_frame", count)
    assert asyncio.run(asyncio.wait_for(ask_after_heartbeats(), PATIENCE_SECONDS)) == b"request"

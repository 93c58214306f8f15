"""Keys: who gets in, and whose jobs they see."""

import json
import os
import subprocess

import pytest
import zmq

from appliance.client import Box, Client
from appliance.protocol.endpoints import is_local
from appliance.protocol.keys import Keyring
from appliance.service.errors import (
    AccessDeniedError,
    AlreadyRunningError,
    ConfigurationError,
    UnknownJobError,
)
from tests.support.daemon_process import free_endpoint
from tests.support.daemons import namespaces, pagebox, texts, until
from tests.support.stand_in import document


@pytest.fixture
def guarded(start_daemon, tmp_path):
    keyring = Keyring(tmp_path / "keys")
    keyring.initialise()
    daemon = start_daemon(paths={"keys": keyring.folder}, server={"keys_on_loopback": True})

    def enrol(name):
        keyring.create(name, tmp_path / name)
        return Client(Box(daemon.endpoint, tmp_path / name), patience=60)

    return daemon, keyring, enrol


def test_a_client_has_only_its_own_jobs(guarded):
    _, _, enrol = guarded
    front, back = enrol("front"), enrol("back")
    stack = front.open_stack(job_id="1")
    for attempt in (lambda: back.cancel("1"), lambda: list(back.resume("1"))):
        with pytest.raises(UnknownJobError):
            attempt()
    assert texts(back.parse(document("back"), job_id="1")) == ["back"]
    stack.append(document("front"))
    assert texts(stack.result()) == ["front"]


@pytest.mark.parametrize("owner_stays", [True, False])
def test_pages_never_go_to_another_client_with_the_same_routing_id(
    guarded, connect, tmp_path, owner_stays
):
    (daemon, _, enrol), gate = guarded, tmp_path / "gate"

    def kiosk(name):
        client, key = enrol(name), json.loads((tmp_path / name).read_text())
        curve = {f"curve_{part}key": key[part].encode() for part in ("server", "public", "secret")}
        return client, connect(daemon, routing_id=b"kiosk", **curve)

    client, first = kiosk("first")
    assert first.ask("parse", "1", document(f"wait {gate}"))["event"] == "accepted"
    if not owner_stays:
        first.socket.close(0)
        client.status()
    _, second = kiosk("second")
    second.socket.poll(200)  # time for its handshake
    gate.touch()
    until(lambda: client.status().totals.jobs)
    assert not second.socket.poll(200)
    assert not owner_stays or first.receive()["event"] == "page"


def test_revoking_shuts_out_a_connected_client_with_no_restart(guarded, tmp_path):
    _, keyring, enrol = guarded
    client, gate = enrol("kiosk"), tmp_path / "gate"
    events = client.events(document(f"wait {gate}"))
    next(events)
    keyring.revoke("kiosk")
    gate.touch()
    for attempt in (lambda: next(events), client.status):
        with pytest.raises(AccessDeniedError):
            attempt()


def test_no_key_and_a_key_never_enrolled_are_refused(guarded, tmp_path):
    daemon, keyring, enrol = guarded
    enrol("kiosk").status()
    public, secret = (half.decode() for half in zmq.curve_keypair())
    unknown = {"v": 1, "server": keyring.server_key().public, "public": public, "secret": secret}
    (tmp_path / "unknown").write_text(json.dumps(unknown))
    for key in (None, tmp_path / "unknown"):
        with pytest.raises(AccessDeniedError):
            Client(Box(daemon.endpoint, key)).status()


def test_the_keys_command(tmp_path):
    state, file = ("--state", tmp_path), tmp_path / "kiosk.key"
    assert pagebox("keys", "create", "kiosk", "--out", file, *state).returncode == 0
    assert {path.stat().st_mode & 0o777 for path in (file, tmp_path / "keys/server.key")} == {0o600}
    again = pagebox("keys", "create", "kiosk", "--out", tmp_path / "other", *state)
    assert "already enrolled" in again.stderr
    assert "exists already" in pagebox("keys", "create", "next", "--out", file, *state).stderr
    assert json.loads(file.read_text())["public"] in pagebox("keys", "list", *state).stdout
    assert pagebox("keys", "revoke", "kiosk", *state).returncode == 0
    assert Keyring(tmp_path / "keys").clients() == []


def test_keys_that_are_another_users_ask_for_sudo(tmp_path):
    (tmp_path / "keys").mkdir(mode=0o555)
    unprivileged = (*namespaces()[:1], "--map-user=65534")
    assert "sudo" in pagebox("keys", "init", "--state", tmp_path, prefix=unprivileged).stderr


def test_only_ipc_and_loopback_addresses_go_without_keys():
    assert all(map(is_local, ["ipc:///run/s", "tcp://127.0.0.1:1", "tcp://[::1]:1"]))
    hosts = ["*", "0.0.0.0", "[::]", "eth0", "192.0.2.1", "127.0.0.1.example"]
    assert not any(is_local(f"tcp://{host}:1") for host in hosts)


def test_a_second_daemon_takes_neither_the_state_nor_the_socket(start_daemon, tmp_path):
    for endpoint in (f"ipc://{tmp_path}/socket", free_endpoint()):
        first = start_daemon(endpoint[:3], endpoint)
        first.wait_until_ready()
        for state, bind in ((first.state, free_endpoint()), (tmp_path / "other", endpoint)):
            second = pagebox("serve", "--state", state, "--bind", bind)
            assert second.returncode == AlreadyRunningError.exit_status
        assert texts(first.client.parse(document("one"))) == ["one"]


@pytest.fixture
def two_hosts():
    """Command prefixes for two network namespaces, 192.0.2.1 and .2, joined by one cable."""
    names = [f"pagebox-test-{os.getpid()}-{role}" for role in ("box", "kiosk")]
    try:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True, capture_output=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip("needs root and iproute2")
    try:
        commands = [f"-n {names[0]} link add cable type veth peer name cable netns {names[1]}"]
        for number, name in enumerate(names, 1):
            commands.append(f"-n {name} address add 192.0.2.{number}/24 dev cable")
            commands.append(f"-n {name} link set cable up")
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        yield [("ip", "netns", "exec", name) for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def test_beyond_loopback_the_box_fails_closed(two_hosts, start_daemon, tmp_path):
    (box, kiosk), key, scan = two_hosts, tmp_path / "kiosk.key", tmp_path / "scan"
    daemon = start_daemon(endpoint="tcp://0.0.0.0:7244", prefix=box)
    assert daemon.process.wait(60) == ConfigurationError.exit_status
    assert "pagebox keys create" in daemon.log.read_text()
    (keyring := Keyring(daemon.state / "keys")).create("kiosk", key)
    daemon.start()
    until(lambda: "ready on" in daemon.log.read_text())
    scan.write_bytes(document("over the cable"))
    send = ("send", scan, "--connect", "tcp://192.0.2.1:7244")
    assert "over the cable" in pagebox(*send, "--key", key, prefix=kiosk).stdout
    assert pagebox(*send, prefix=kiosk).returncode == AccessDeniedError.exit_status
    keyring.revoke("kiosk")
    assert pagebox(*send, "--key", key, prefix=kiosk).returncode == AccessDeniedError.exit_status

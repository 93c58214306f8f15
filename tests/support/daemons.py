"""Fixtures and helpers for tests that run a daemon, most of them on the stand-in pipeline."""

import contextlib
import json
import os
import shutil
import subprocess
import time

import pytest
import zmq

from tests.support import stand_in
from tests.support.daemon_process import PAGEBOX, ROOT, DaemonProcess
from tests.support.faults.random_kills import slip

PATIENCE_SECONDS = 60


def stand_in_settings(**sections):
    return sections | {"worker": {"pipeline": stand_in.NAME, **sections.get("worker", {})}}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """One daemon with default settings, shared by the tests of a module."""
    with DaemonProcess(tmp_path_factory.mktemp("daemon"), stand_in_settings()) as running:
        yield running


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    """An `XDG_CACHE_HOME` in which the real bundle is probed and compiled once for all tests."""
    home = tmp_path_factory.mktemp("cache")
    (home / "pagebox").mkdir()
    return home


@pytest.fixture(scope="module")
def real_daemon(bundle_folder, cache_home, tmp_path_factory):
    """One daemon with the real bundle and a review queue, shared by the tests of a module."""
    folder = tmp_path_factory.mktemp("box")
    paths = {"bundle": bundle_folder.resolve(), "state": folder / "state"}
    daemon = DaemonProcess(folder, {"paths": paths, "review": {"enabled": True}})
    daemon.state.mkdir()
    (daemon.state / "cache").symlink_to(cache_home / "pagebox")
    with daemon:
        daemon.wait_until_ready()
        yield daemon


@pytest.fixture
def start_daemon(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(name="box", endpoint=None, prefix=(), **sections):
            settings = stand_in_settings(**sections)
            return stack.enter_context(DaemonProcess(tmp_path / name, settings, endpoint, prefix))

        yield start


class Wire:
    """A bare ZeroMQ socket, as a client in another language would have."""

    def __init__(self, socket):
        self.socket = socket

    def send(self, op, job_id, *frames, **keys):
        header = json.dumps({"v": 1, "op": op, "id": job_id, **keys}).encode()
        self.socket.send_multipart([header, *frames])

    def receive(self):
        return json.loads(self.socket.recv_multipart()[-1])

    def ask(self, *request, **keys):
        self.send(*request, **keys)
        return self.receive()

    def rest(self):
        """Events up to the one that ends the stream."""
        events = [self.receive()]
        while events[-1]["event"] not in ("done", "error"):
            events.append(self.receive())
        return events


@pytest.fixture
def connect():
    context, wires = zmq.Context(), []

    def connected(daemon, kind=zmq.DEALER, **options):
        wires.append(Wire(socket := context.socket(kind)))
        for name, value in {
            "rcvtimeo": PATIENCE_SECONDS * 1000,
            "reconnect_ivl": 20,
            **options,
        }.items():
            setattr(socket, name, value)
        socket.connect(daemon.endpoint)
        return wires[-1]

    yield connected
    context.destroy(linger=0)


def until(condition):
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.02)
    return value


def namespaces(*flags):
    """The command prefix for new namespaces, in which the test is root."""
    prefix = ("unshare", "--map-root-user", *flags)
    if not shutil.which("ip") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs user namespaces and iproute2")
    return prefix


def keep_ray_at_home(home):
    """The environment of a Ray cluster that looks neither for its outer address nor for a cloud."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_AUTH_TOKEN": os.urandom(32).hex(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or else it reports that reporting is off
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


def write_torn_slip(path):
    """A page that is always flagged, since its last rows are missing."""
    slip("Delivery note 4711").save(path, "PPM")
    os.truncate(path, path.stat().st_size * 9 // 10)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def texts(document):
    return [page.error.code if page.error else page.blocks[0].text for page in document.pages]


def pagebox(*arguments, prefix=(), **environment):
    return subprocess.run(
        [*prefix, *PAGEBOX, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=600,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | {k: str(v) for k, v in environment.items()},
    )

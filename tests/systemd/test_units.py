"""The units, what the daemon tells systemd, and a whole release under a real systemd."""

import asyncio
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from appliance.configuration import Configuration
from appliance.options import Options
from appliance.service.tasks import Setup
from appliance.worker import supervisor
from appliance.worker.metrics import Metrics
from tests.support.daemon_process import ROOT, DaemonProcess
from tests.support.daemons import pagebox, stand_in_settings

SYSTEM_PYTHON = Path("/usr/bin/python3")
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


@needs_systemd
@pytest.mark.parametrize("gpu", [False, True])
def test_the_units_are_valid_and_well_confined(tmp_path, gpu):
    units = [shutil.copy(path, tmp_path) for path in (ROOT / "systemd").glob("pagebox*")]
    if gpu:
        (tmp_path / "pagebox.service.d").mkdir()
        shutil.copy(ROOT / "systemd/gpu.conf", tmp_path / "pagebox.service.d")
    subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", *units], check=True)
    (tmp_path / "pagebox-gpu.service").unlink()  # it loads modules, which no sandbox allows
    for unit in tmp_path.glob("*.service"):
        command = ["systemd-analyze", "security", "--offline=true", "--threshold=20", unit]
        subprocess.run(command, check=True, capture_output=True)


def test_the_gpus_devices_are_made_before_the_daemons_unit_looks_them_up():
    drop_in, unit = (
        (ROOT / "systemd" / n).read_text() for n in ("gpu.conf", "pagebox-gpu.service")
    )
    settings = [line for line in drop_in.splitlines() if not line.startswith("#")]
    assert {"Wants=pagebox-gpu.service", "After=pagebox-gpu.service"} <= set(settings)
    assert not [line for line in settings if line.startswith(("Exec", "DeviceAllow=/"))]
    assert "Type=oneshot" in unit  # or `After` would not wait for its end


def test_the_daemon_reports_ready_then_pings_then_stops(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := str(tmp_path / "notify"))
        manager.settimeout(60)
        daemon = DaemonProcess(tmp_path, stand_in_settings())
        daemon.start(NOTIFY_SOCKET=address, WATCHDOG_USEC="200000")
        try:
            assert manager.recv(999).startswith(b"READY=1\n")
            assert daemon.client.status().state == "ready"
            assert [manager.recv(999), manager.recv(999)] == [b"WATCHDOG=1"] * 2
            daemon.process.terminate()
            while manager.recv(999) != b"STOPPING=1":
                pass
            assert daemon.process.wait(60) == 0
        finally:
            daemon.kill()


def test_work_that_makes_no_progress_counts_as_a_stall_and_idleness_does_not(monkeypatch):
    monkeypatch.setattr(supervisor, "START_SECONDS", 0)
    configuration = Configuration()
    configuration.worker.page_seconds = 0.01

    async def stalls():
        without_worker = supervisor.Supervisor(Setup(configuration, "", False), Metrics())
        await asyncio.sleep(0.03)
        idle = without_worker.stalled
        waiting = asyncio.create_task(without_worker.check_options(Options()))
        await asyncio.sleep(0.03)
        return idle, without_worker.stalled and not waiting.done()

    assert asyncio.run(stalls()) == (False, True)


@pytest.fixture
def cgroups():
    """An empty control group under our own, in each hierarchy that systemd uses."""
    mounts = {"name=systemd": ["systemd"], "": ["unified", "."]}
    made = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controller, ours = line.split(":", 2)
        for mount in mounts.get(controller, []):
            if (
                (parent := Path("/sys/fs/cgroup", mount, ours[1:]))
                .joinpath("cgroup.procs")
                .exists()
            ):
                made.append(parent / f"pagebox-test-{os.getpid()}")
    try:
        for group in made:
            group.mkdir()
    except OSError:
        made = []
    if not made:
        pytest.skip("needs root, and a control group of its own")
    yield made
    for group in made:
        for folder, _, _ in os.walk(group, topdown=False):
            Path(folder).rmdir()


@pytest.mark.release
@needs_systemd
@pytest.mark.skipif(not SYSTEM_PYTHON.exists(), reason="needs the system's own Python")
def test_a_packed_release_installs_offline_and_runs_under_systemd(cgroups, bundle_folder, tmp_path):
    packed = pagebox("pack", "--source", ROOT, "--bundle", bundle_folder, "--out", tmp_path)
    assert packed.returncode == 0, packed.stderr
    enter = "".join(f"echo $$ > {group}/cgroup.procs; " for group in cgroups) + 'exec "$@"'
    isolate = [
        "unshare",
        "--mount",
        "--net",
        "--ipc",
        "--cgroup",
        "--pid",
        "--fork",
        "--kill-child",
    ]
    script = [Path(__file__).with_name("real_systemd.sh"), packed.stdout.strip(), tmp_path]
    result = subprocess.run(
        ["sh", "-ec", enter, "sh", *isolate, "--mount-proc", "bash", *script],
        env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
        capture_output=True,
        text=True,
        timeout=1500,
    )
    assert result.returncode == 0, result.stdout + result.stderr

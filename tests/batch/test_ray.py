"""`pagebox parse --ray` on a real cluster, cut off from every network."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from appliance.service.errors import PagesFailedError
from tests.support.daemon_process import ROOT, write_configuration
from tests.support.daemons import keep_ray_at_home, namespaces, pagebox, stand_in_settings
from tests.support.stand_in import document


@pytest.mark.release
@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_every_file_is_read_although_a_node_dies(tmp_path):
    # Ray's many processes end with the process namespace.
    isolated = namespaces("--net", "--pid", "--fork", "--kill-child", "--mount-proc")
    pages = {f"{number}.png": f"wait {tmp_path / 'gate'} {number}" for number in range(40)}
    (scans := tmp_path / "scans").mkdir()
    for name, page in (pages | {os.fsdecode(b"z\xe9.png"): "crash"}).items():
        (scans / name).write_bytes(document(page))
    write_configuration(tmp_path / "pagebox.toml", stand_in_settings(worker={"threads": 1}))
    result = subprocess.run(
        [*isolated, sys.executable, Path(__file__).with_name("ray_cluster.py"), tmp_path],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | keep_ray_at_home(tmp_path),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == PagesFailedError.exit_status, result.stderr
    assert "40 read, 1 failed" in result.stderr
    for name, page in pages.items():
        found = json.loads((tmp_path / "out" / f"{name}.json").read_text())
        assert found["pages"][0]["blocks"][0]["text"] == page


@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_no_cluster_is_ever_started(tmp_path):
    result = pagebox("parse", "a", "--out", tmp_path, "--ray", "local", prefix=namespaces("--net"))
    assert "takes a running cluster" in result.stderr

"""A client in another language, written from docs/protocol.md."""

import shutil
import subprocess

import msgspec
import pytest

from appliance.client import Document
from appliance.protocol.keys import Keyring
from tests.support.daemon_process import ROOT
from tests.support.daemons import texts, until
from tests.support.stand_in import document


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js and npm")
def test_the_node_client_uses_a_key_and_outlasts_a_restart(start_daemon, tmp_path):
    example, gate, key = tmp_path / "node", tmp_path / "gate", tmp_path / "kiosk.key"
    shutil.copytree(ROOT / "examples" / "node", example)
    install = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=example, check=True, capture_output=True)
    Keyring(tmp_path / "keys").create("kiosk", key)
    daemon = start_daemon(paths={"keys": tmp_path / "keys"}, server={"keys_on_loopback": True})
    (scan := tmp_path / "scan").write_bytes(document("one", f"wait {gate}"))
    command = ["node", example / "send.mjs", scan, daemon.endpoint, key]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as node:
        until(lambda: any(tmp_path.glob("gate.*")))
        daemon.kill()
        gate.touch()
        daemon.start()
        printed = node.stdout.read()
    assert texts(msgspec.json.decode(printed, type=Document)) == ["one", f"wait {gate}"]
    until(lambda: not any(daemon.spool.iterdir()))

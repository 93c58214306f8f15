"""Install, upgrade and rollback, with a tiny wheel in place of Pagebox and its libraries."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pip
import pytest

from appliance.release import write_archive
from backends.bundle import Bundle
from tests.support.daemons import until

PROGRAM = """
import pathlib, sys, time
def main():
    if sys.argv[1] == "selftest":
        {selftest}
    print("{version}")
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    (shared / "manifest.json").write_text(json.dumps({"format": 1, "models": {}, "files": {}}))
    pip_wheel = shutil.make_archive(shared / "pip", "zip", Path(pip.__file__).parent.parent, "pip")

    def make(version, selftest="pass"):
        wheels, about = tmp_path_factory.mktemp("wheels"), f"pagebox-{version}.dist-info"
        shutil.copy(pip_wheel, wheels / "pip-1-py3-none-any.whl")
        with zipfile.ZipFile(wheels / f"pagebox-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("tiny.py", PROGRAM.format(version=version, selftest=selftest))
            wheel.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: pagebox\nVersion: {version}\n"
            )
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{about}/entry_points.txt", "[console_scripts]\npagebox = tiny:main\n")
            wheel.writestr(f"{about}/RECORD", "")
        return write_archive(wheels, Bundle.open(shared), wheels, gpu=False)

    return make


def install(program, site, *flags):
    command = [sys.executable, program, "--prefix", site, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def current(site):
    return subprocess.check_output([site / "usr/local/bin/pagebox", "version"], text=True).strip()


def test_an_install_makes_a_site_and_a_damaged_archive_changes_nothing(release, tmp_path):
    archive, compiled = release("1"), tmp_path / "var/lib/pagebox/cache/openvino/earlier.blob"
    compiled.parent.mkdir(parents=True)
    compiled.touch()
    assert install(archive, tmp_path).returncode == 0
    assert not compiled.exists()
    assert current(tmp_path) == "1"
    assert (tmp_path / "etc/systemd/system/pagebox.service").exists()
    assert f"{tmp_path}/var/lib/pagebox" in (tmp_path / "etc/pagebox/pagebox.toml").read_text()
    archive.write_bytes(archive.read_bytes().replace(b'"models"', b'"modelz"'))
    assert "bundle/manifest.json is damaged" in install(archive, tmp_path).stderr
    assert "no earlier release" in install(archive, tmp_path, "--rollback").stderr
    assert (current(tmp_path), len(list(tmp_path.glob("opt/pagebox/releases/*")))) == ("1", 1)


@pytest.mark.release
def test_upgrade_failure_interruption_and_rollback_keep_the_site(release, tmp_path):
    install(release("1"), tmp_path)
    kept = [
        tmp_path / name for name in ("etc/pagebox/pagebox.toml", "var/lib/pagebox/spool.sqlite")
    ]
    for path in kept:
        path.write_text("the site's own")

    assert "was not switched" in install(release("2", "sys.exit(39)"), tmp_path).stderr
    mark = tmp_path / "testing"
    slow = release("3", f"pathlib.Path('{mark}').touch(); time.sleep(2)")
    with subprocess.Popen([sys.executable, slow, "--prefix", tmp_path]) as interrupted:
        until(mark.exists)
        interrupted.kill()
    assert current(tmp_path) == "1"

    for _ in range(2):  # the second repairs release 3, and must not forget release 1
        assert install(slow, tmp_path).returncode == 0
    assert (current(tmp_path), len(list(tmp_path.glob("opt/pagebox/releases/*")))) == ("3", 2)
    assert install(tmp_path / "opt/pagebox/install.py", tmp_path, "--rollback").returncode == 0
    assert current(tmp_path) == "1"
    assert {path.read_text() for path in kept} == {"the site's own"}

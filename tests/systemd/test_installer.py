"""Install, upgrade and rollback, with a tiny wheel in place of Pagebox and its libraries."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pip
import pytest

from appliance.release import write_archive
from backends.bundle import Bundle
from tests.support.daemons import pagebox, until, write_files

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

    def make(version, selftest="pass", platform="any", gpu=False):
        wheels, about = tmp_path_factory.mktemp("wheels"), f"pagebox-{version}.dist-info"
        shutil.copy(pip_wheel, wheels / f"pip-1-py3-none-{platform}.whl")
        with zipfile.ZipFile(wheels / f"pagebox-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("tiny.py", PROGRAM.format(version=version, selftest=selftest))
            wheel.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: pagebox\nVersion: {version}\n"
            )
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{about}/entry_points.txt", "[console_scripts]\npagebox = tiny:main\n")
            wheel.writestr(f"{about}/RECORD", "")
        return write_archive(wheels, Bundle.open(shared), wheels, gpu)[0]

    return make


def install(program, site, *flags):
    command = [sys.executable, program, "--prefix", site, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def current(site):
    return subprocess.check_output([site / "usr/local/bin/pagebox", "version"], text=True).strip()


def test_an_install_makes_a_site_and_a_damaged_archive_changes_nothing(release, tmp_path):
    archive, compiled = release("1"), tmp_path / "var/lib/pagebox/cache/openvino"
    write_files(compiled, dict.fromkeys(["a.blob", "b.graph", "b.graph.sha256"], b""))
    assert install(archive, tmp_path).returncode == 0
    assert not any(compiled.iterdir())
    assert current(tmp_path) == "1"
    assert (tmp_path / "etc/systemd/system/pagebox.service").exists()
    assert f"{tmp_path}/var/lib/pagebox" in (tmp_path / "etc/pagebox/pagebox.toml").read_text()
    archive.write_bytes(archive.read_bytes().replace(b'"models"', b'"modelz"'))
    assert "bundle/manifest.json is damaged" in install(archive, tmp_path).stderr
    assert "no earlier release" in install(archive, tmp_path, "--rollback").stderr
    assert (current(tmp_path), len(list(tmp_path.glob("opt/pagebox/releases/*")))) == ("1", 1)


def test_a_release_too_large_for_fat32_comes_in_parts(release, tmp_path, monkeypatch):
    monkeypatch.setattr("appliance.release.FAT32_LARGEST_FILE", largest := 1 << 20)
    archive = release("1", gpu=True)
    parts = sorted(archive.parent.glob("*.pyz.*"))
    assert len(parts) > 1 and all(path.stat().st_size <= largest for path in (archive, *parts))

    whole = parts[1].read_bytes()
    parts[1].unlink()
    assert f"{parts[1].name} is missing or cut short" in install(archive, tmp_path).stderr
    parts[1].write_bytes(bytes(len(whole)))
    assert "is damaged in the archive" in install(archive, tmp_path).stderr
    parts[1].write_bytes(whole)
    assert install(archive, tmp_path).returncode == 0
    assert current(tmp_path) == "1"
    units = tmp_path / "etc/systemd/system"
    assert (units / "pagebox.service.d/gpu.conf").exists() and (
        units / "pagebox-gpu.service"
    ).exists()


def test_a_box_whose_glibc_is_too_old_for_a_wheel_is_told_so(release, tmp_path):
    archive = release("1", platform="manylinux_2_999_x86_64.manylinux_2_998_x86_64")
    assert "needs glibc 2.998, and this box has 2." in install(archive, tmp_path).stderr


def test_packing_a_bundle_with_no_line_models_warns(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 1, "models": {}, "files": {}}))
    said = pagebox("pack", "--bundle", tmp_path, "--source", tmp_path).stderr
    assert re.search("no detector and no reader.*slower.*--model detector=DIR", said)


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

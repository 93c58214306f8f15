"""`make` on a machine for which the pinned libraries have no wheels."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.daemon_process import ROOT


@pytest.mark.parametrize(
    ("python", "machine", "glibc", "cause"),
    [
        ((3, 10), "x86_64", "2.36", "Python 3.11 to 3.14"),
        ((3, 15), "x86_64", "2.36", "Python 3.11 to 3.14"),
        ((3, 11), "x86_64", "2.17", "glibc 2.28 or later, and this has 2.17"),
        ((3, 14), "aarch64", "2.31", "glibc 2.35"),
        ((3, 11), "x86_64", "", "this has none"),
    ],
)
def test_the_cause_is_named_before_anything_is_installed(tmp_path, python, machine, glibc, cause):
    for name in ("Makefile", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text(
        f"import platform, sys; sys.version_info = {python}\n"
        f"platform.machine, platform.libc_ver = lambda: {machine!r}, lambda: ('', {glibc!r})"
    )
    result = subprocess.run(
        ["make", f"PYTHON={sys.executable}", ".venv/bin/python"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert cause in result.stderr
    assert not (tmp_path / ".venv").exists()

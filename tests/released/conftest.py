"""The released code, taken from the project's history, and ways to run it beside today's.

The modules of `programs` stand for what users have written, so a rename must leave them alone.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.daemon_process import ROOT

RELEASED_COMMIT = "c9fdee4"
PROGRAMS = "tests/released/programs"


@dataclass(frozen=True)
class Tree:
    """A source tree whose code runs in child processes."""

    root: Path

    def python(self, *arguments, **environment):
        environment["PYTHONPATH"] = self.root
        result = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    def pagebox(self, *arguments, **environment):
        return self.python("-m", "appliance.cli", *arguments, **environment)

    def run(self, program, *arguments, **environment):
        """Run a module of `programs`, and give the JSON that it prints."""
        module = f"{PROGRAMS}/{program}".replace("/", ".")
        return json.loads(self.python("-m", module, *arguments, **environment) or "null")


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASED_COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {RELEASED_COMMIT}: run `git fetch --unshallow`")
    tree = Tree(tmp_path_factory.mktemp("released"))
    subprocess.run(["tar", "-x"], cwd=tree.root, input=archive.stdout, check=True)
    shutil.copytree(ROOT / PROGRAMS, tree.root / PROGRAMS)
    imported = tree.python("-c", "import appliance; print(appliance.__file__)")
    assert Path(imported).is_relative_to(tree.root), "the installed Pagebox hides the released one"
    return tree


@pytest.fixture(scope="session")
def current():
    return Tree(ROOT)

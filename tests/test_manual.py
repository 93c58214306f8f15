"""The commands and programs that the manual shows are parsed, and run where this machine can.

A block after the line `<!-- not run: why -->` is only parsed.
"""

import argparse
import os
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import Image
from typer.core import TyperCommand

from appliance.client import new_job_id
from appliance.configuration import Configuration, load_configuration
from appliance.protocol.endpoints import DEFAULT_ENDPOINT
from backends.bundle import Bundle
from export.synthetic import generate
from export.synthetic.pages.form import form
from tests.support.daemon_process import ROOT
from tests.support.daemons import write_torn_slip
from tests.support.faults.random_kills import slip

pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")

PATHS = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = {path.stem: path.read_text() for path in PATHS}
SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
NOT_OURS = {
    *("cd", "curl", "echo", "export", "hf", "install", "journalctl", "mkdir", "node", "pip"),
    *("groupadd", "pytest", "ray", "scanimage", "source", "systemctl", "usermod"),
}
BLOCK = re.compile(r"^(<!-- not run.*?-->\n+)?```(\w*)\n(.*?)^```", re.M | re.S)
SOURCE_PATH = re.compile(
    r"`((?:appliance|backends|benchmarks|export|firmware_config|systemd|tests)/[a-z_/.-]*)`"
)
RUNNABLE = re.compile(
    r"pagebox (parse|send|status|selftest|keys|templates)|python -m export\.synth"
)
ELSEWHERE = re.compile(r"--bundle|--ray|192\.0\.2\.")
SLOW = re.compile(r"selftest|--engine unified|--as formula")


def blocks(page, language, to_run=False):
    found = BLOCK.findall(PAGES[page])
    return [text for held, kind, text in found if kind == language and not (to_run and held)]


def commands(page, to_run=False):
    lines = "".join(blocks(page, "sh", to_run)).replace("\\\n", "").splitlines()
    return [words for line in lines if (words := words_of(line))]


def words_of(line):
    """Without `sudo`, variables, the brackets round optional flags, and a closing `&`."""
    bare = re.sub(r"^(sudo (-u \w+ )?|[A-Z_]+=\S* )+|\[(?=-)|\](?=\s|$)| &( |$)", " ", line.strip())
    return shlex.split(bare, comments=True)


def has_parser(module):
    path = ROOT.joinpath(*module.split("."))
    source = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
    return re.search("parse_args|typer", source.read_text())


def pages_with(find):
    return pytest.mark.parametrize("page", sorted(filter(find, PAGES)))


class ParsedError(BaseException):
    """Stops a program at the moment when it has accepted its arguments."""


@pytest.fixture
def complaint(monkeypatch, capsys, tmp_path):
    """A function that gives what a command's own parser holds against it, if anything."""
    parse_args = argparse.ArgumentParser.parse_args

    def stop(*_):
        raise ParsedError

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", lambda *a: stop(parse_args(*a)))
    monkeypatch.setattr(TyperCommand, "invoke", stop)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scans").mkdir()

    def start(words):
        match words:
            case [program, *arguments] if program in SCRIPTS:
                main = pkgutil.resolve_name(SCRIPTS[program])
            case ["python", "-m", module, *arguments] if not has_parser(module):
                return f"unrecognized: {arguments}" if arguments else ""  # it would run to its end
            case ["python", "-m", module, *arguments]:
                main = lambda: runpy.run_module(module, run_name="__main__")  # noqa: E731
            case ["python" | "python3", path, *arguments]:
                script = "systemd/install.py" if path.endswith(("install.py", ".pyz")) else path
                main = lambda: runpy.run_path(str(ROOT / script), run_name="__main__")  # noqa: E731
            case ["make", *_]:
                return subprocess.run([*words, "-n"], cwd=ROOT, capture_output=True).stderr.decode()
            case [program, *_]:
                return "" if program in NOT_OURS else f"{program} is no program that we know"
        monkeypatch.setattr(sys, "argv", [words[0], *arguments])
        with pytest.raises((ParsedError, SystemExit)) as ending:
            main()
        return capsys.readouterr().err if getattr(ending.value, "code", 0) else ""

    return start


@pytest.mark.parametrize("page", sorted(PAGES))
def test_commands_are_accepted_by_their_parsers(page, complaint):
    for words in commands(page):
        assert not complaint(words), shlex.join(words)
    prose = re.sub(r"`(?=benchmarks\.\w)", "`python -m ", BLOCK.sub("", PAGES[page]))
    for line in re.findall(r"`((?:sudo [^`]*?)?(?:pagebox(?:-\w+)?|python -m) [^`]*[^`.])`", prose):
        words = words_of(" ".join(line.split()))
        # A sentence may leave arguments out, or put a name in place of one.
        assert not re.search("No such|unrecognized|invalid choice", complaint(words)), line


def anchors(path):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", path.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_links_and_paths_lead_somewhere(path):
    prose = BLOCK.sub("", path.read_text())
    for name, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", prose):
        target = path.parent / (name or path.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"
    assert [name for name in SOURCE_PATH.findall(prose) if not (ROOT / name).exists()] == []


def test_a_wrong_flag_is_noticed(complaint):
    for line in (
        "pagebox send a.png --fast",
        "python -m benchmarks.daemon.kills --all",
        "make tea",
        "ls",
    ):
        assert complaint(line.split())


@pages_with(lambda page: blocks(page, "toml") or blocks(page, "python"))
def test_settings_load_and_programs_compile(page, tmp_path):
    for program in blocks(page, "python"):
        compile(program, page, "exec")
    for text in blocks(page, "toml"):
        if set(tomllib.loads(text)) <= set(Configuration.__struct_fields__):
            (tmp_path / "pagebox.toml").write_text(text)
            load_configuration(tmp_path / "pagebox.toml")


@pytest.fixture
def inputs(page, bundle_folder, tmp_path, monkeypatch):
    """Go to a folder that has every file which the page's examples name."""
    monkeypatch.chdir(tmp_path)
    examples = "".join(blocks(page, "sh") + blocks(page, "python"))
    Path("archive").mkdir()
    for name in {"archive/a.png", *re.findall(r"[\w-]+\.(?:png|jpg|pdf|tif|toml)\b", examples)}:
        if name.endswith(".toml"):
            Path(name).write_text("".join(blocks(page, "toml")[:1]))
        elif name.startswith("smudged"):
            write_torn_slip(Path(name))
        elif name.startswith("blank"):
            Image.fromarray(form(0, "en", filling=None).pixels).save(name)
        elif f"--scan {name}" in examples:
            bundle = Bundle.open(bundle_folder)
            Image.open(bundle.folder / bundle.manifest.samples["text"].file).save(name)
        elif page == "kiosk" and name == "scan.png":
            Image.fromarray(generate("receipt").pixels).save(name)
        else:
            slip("Total 47.11").save(name)


def runnable(page, slow):
    lines = (line for line in map(shlex.join, commands(page, to_run=True)) if RUNNABLE.match(line))
    return [
        line for line in lines if not ELSEWHERE.search(line) and bool(SLOW.search(line)) == slow
    ]


@pytest.mark.parametrize(
    ("page", "slow"),
    [
        pytest.param(page, slow, marks=[pytest.mark.release] * slow)
        for page in sorted(PAGES)
        for slow in (False, True)
        if runnable(page, slow)
    ],
)
def test_commands_run(page, slow, real_daemon, cache_home, inputs):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PAGEBOX_CONFIG": str(real_daemon.configuration),
        "PAGEBOX_CONNECT": real_daemon.endpoint,
        "XDG_CACHE_HOME": str(cache_home),
    }
    for line in runnable(page, slow):
        result = subprocess.run(shlex.split(line), env=environment, capture_output=True, text=True)
        assert result.returncode == 0, f"{line}\n{result.stdout}{result.stderr}"


@pages_with(lambda page: blocks(page, "python", to_run=True))
def test_programs_run(page, real_daemon, inputs):
    slip("Total 47.11").save("earlier.png")
    names = {
        "client": real_daemon.client,
        "job_id": new_job_id(),
        "document": real_daemon.client.parse("earlier.png"),
    }
    for program in blocks(page, "python", to_run=True):
        exec(program.replace(DEFAULT_ENDPOINT, real_daemon.endpoint), names)

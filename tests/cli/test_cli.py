"""The command line, on the stand-in pipeline."""

import json
import re
import subprocess
import sys

import msgspec
import pytest

from appliance.cli import app
from appliance.errors import NotADocumentError
from appliance.options import Options
from appliance.service import errors
from backends.errors import PageboxError
from tests.support.daemon_process import PAGEBOX, ROOT, free_endpoint, write_configuration
from tests.support.daemons import pagebox, until, write_files
from tests.support.stand_in import document


@pytest.fixture
def parse(daemon):
    return lambda *arguments: pagebox("parse", "--config", daemon.configuration, *arguments)


def test_parse_and_send_print_the_same_documents_in_order(daemon, parse, tmp_path):
    files = write_files(tmp_path, {"a": document("sleep 0.1", "two"), "b": document("flag 合同")})
    arguments = (*files, "--fields", "first_page", "--as", "page", "--rotation", "90")
    parsed, sent = parse(*arguments), pagebox("send", "--connect", daemon.endpoint, *arguments)
    assert (parsed.returncode, parsed.stderr) == (sent.returncode, sent.stderr) == (0, "")
    assert parsed.stdout == sent.stdout
    values = [
        json.loads(line)["fields"]["first_page"]["value"] for line in sent.stdout.splitlines()
    ]
    assert values == ["sleep 0.1", "flag 合同"]


def test_a_bad_file_or_page_does_not_stop_the_others(parse, tmp_path):
    files = write_files(
        tmp_path, {"a.png": b"junk", "b.png": document("crash", "two"), "c.png": document("x")}
    )
    result = parse(*files, "--out", tmp_path / "out", "--format", "md")
    assert result.returncode == NotADocumentError.exit_status
    assert re.search(
        r"a.png: this is not a document(?s:.*)b.png: 1 of 2 pages failed", result.stderr
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["b.png.md", "c.png.md"]
    assert "two" in (tmp_path / "out/b.png.md").read_text()


@pytest.mark.parametrize(
    ("names", "flags", "cause"),
    [
        (["x/a.png", "y/a.png"], [], "would both be written"),
        (["out/a", "out/a.json"], [], "would replace the input"),
        (["pagebox-summary"], ["--format", "csv"], "would replace the summary"),
        (["a.png"], ["--fields", "nope"], "nope"),
        (["a.png"], ["--rotation", "45"], "`rotation` must be one of"),
    ],
)
def test_bad_usage_is_refused_before_any_work(parse, tmp_path, names, flags, cause):
    files = write_files(tmp_path, dict.fromkeys(names, document("one")))
    result = parse(*files, "--out", tmp_path / "out", *flags)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(files)


def test_status_in_each_form(daemon):
    daemon.client.parse(document("raise"))
    status = ("status", "--connect", daemon.endpoint)
    assert "last error  internal" in pagebox(*status).stdout
    assert json.loads(pagebox(*status, "--json").stdout)["backend"]["target"] == "stand-in"
    lines = pagebox(*status, "--prometheus").stdout.splitlines()
    sample = r'pagebox_\w+(\{(\w+="[^"]*",?)+\})? [\d.]+'
    assert all(
        re.fullmatch(rf"# TYPE pagebox_\w+ (gauge|counter|summary)|{sample}", x) for x in lines
    )
    assert "pagebox_ready 1" in lines
    assert any(line.startswith('pagebox_stage_seconds_total{stage="other"}') for line in lines)
    absent = pagebox("status", "--connect", free_endpoint())
    assert absent.returncode == errors.UnreachableError.exit_status


def test_commands_find_the_daemon_where_the_configuration_puts_it(daemon, tmp_path):
    bind = ["tcp://0.0.0.0:7244", daemon.endpoint]
    site = write_configuration(tmp_path / "site.toml", {"server": {"bind": bind}})
    daemon.wait_until_ready()
    assert "ready" in pagebox("status", PAGEBOX_CONFIG=site).stdout


def test_a_terminated_send_takes_its_job_off_the_box(daemon, tmp_path):
    (scan,) = write_files(tmp_path, {"scan": document(f"wait {tmp_path / 'gate'}")})
    with subprocess.Popen([*PAGEBOX, "send", scan, "--connect", daemon.endpoint]) as send:
        until(lambda: any(tmp_path.glob("gate.*")))
        send.terminate()
    until(lambda: not daemon.client.status().queue.jobs)
    (tmp_path / "gate").touch()


def test_a_bad_default_option_or_endpoint_stops_the_start(start_daemon, tmp_path):
    daemon = start_daemon(options={"fields": "invoce"})
    assert daemon.process.wait(60) == errors.ConfigurationError.exit_status
    assert f"{daemon.configuration}: under [options]" in daemon.log.read_text()
    assert "not an endpoint" in pagebox("serve", "--state", tmp_path, "--bind", "7244").stderr


def run_with(preamble, *arguments):
    code = f"import sys, atexit; {preamble}; from appliance.cli import main; main()"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_help_and_status_import_nothing_heavy(daemon):
    for arguments in (["--help"], ["status", "--connect", daemon.endpoint]):
        result = run_with(
            "atexit.register(lambda: print(*sys.modules, file=sys.stderr))", *arguments
        )
        assert not {"numpy", "cv2", "PIL", "pymupdf", "openvino", "rich"} & set(
            result.stderr.split()
        )


@pytest.mark.parametrize("command", [["parse", "a.png"], ["serve"]])
def test_a_client_install_names_the_extra_that_a_command_needs(command):
    result = run_with("sys.modules.update(cv2=None, numpy=None, psutil=None)", *command)
    assert result.returncode == errors.MissingExtraError.exit_status
    assert "[runtime]" in result.stderr


def test_the_manual_has_every_command_option_and_exit_status():
    manual = (ROOT / "docs" / "cli.md").read_text()
    for command in app.registered_commands:
        assert f"`pagebox {command.callback.__name__}" in manual
    for option in msgspec.structs.fields(Options):
        assert f"`--{option.encode_name.replace('_', '-')}" in manual
    kinds = [k for k in PageboxError.__subclasses__() if not k.__module__.startswith("export")]
    assert len({kind.exit_status for kind in kinds}) == len(kinds)
    for kind in kinds:
        assert f"| {kind.exit_status} | `{kind.code}` |" in manual

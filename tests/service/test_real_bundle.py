"""The daemon, `parse` and the self-test with real models."""

import json
import os
from pathlib import Path

import numpy as np
import pymupdf
import pytest
from PIL import Image

from appliance.client import Options
from appliance.document import Page
from appliance.errors import BadOptionsError, NotADocumentError
from appliance.selftest.known_pages import judge_page
from appliance.service.errors import SelfTestFailedError
from backends.bundle import Bundle
from backends.errors import BundleDamagedError, BundleMissingError, BundleTooNewError
from export.synthetic import generate
from export.synthetic.pages.form import form
from tests.support.daemon_process import DaemonProcess, free_endpoint, write_configuration
from tests.support.daemons import namespaces, pagebox


@pytest.fixture(scope="module")
def box(bundle_folder, tmp_path_factory):
    settings = {"paths": {"bundle": bundle_folder.resolve()}}
    with DaemonProcess(tmp_path_factory.mktemp("box"), settings) as running:
        yield running


@pytest.fixture(scope="module")
def receipts():
    return [Image.fromarray(generate("receipt", seed).pixels) for seed in range(2)]


def test_parse_and_the_daemon_give_the_same_document(box, bundle_folder, receipts, tmp_path):
    receipts[0].save(scan := tmp_path / "receipt.png")
    sent = pagebox("send", scan, "--fields", "receipt", "--connect", box.endpoint)
    (tmp_path / "pagebox").symlink_to(box.state / "cache")  # spares a second compilation
    parsed = pagebox(
        "parse", scan, "--fields", "receipt", "--bundle", bundle_folder, XDG_CACHE_HOME=tmp_path
    )
    assert sent.stdout == parsed.stdout
    assert (
        json.loads(sent.stdout)["fields"]["total"]["value"]
        == generate("receipt", 0).fields["total"]
    )


def test_status_says_where_the_time_of_a_page_went(box, receipts, tmp_path):
    receipts[0].save(scan := tmp_path / "receipt.png")
    box.client.parse(scan)
    assert {"decode", "detect", "read", "other"} <= set(box.client.status().stage_seconds)


@pytest.mark.release
def test_a_cache_that_is_cut_short_or_full_costs_only_time(bundle_folder, receipts, tmp_path):
    receipts[0].save(scan := tmp_path / "receipt.png")
    (cache := tmp_path / "cache").mkdir()

    def parse(*prefix):
        result = pagebox(
            "parse", scan, "--bundle", bundle_folder, prefix=prefix, XDG_CACHE_HOME=cache
        )
        return result.returncode, result.stderr, result.stdout

    sound = parse()
    assert sound[:2] == (0, "")
    for path in filter(Path.is_file, cache.rglob("*")):
        path.chmod(0o600)
        os.truncate(path, path.stat().st_size // 2)
    assert parse() == sound
    mount = f'mount -t tmpfs -o size=1m none {cache} && exec "$@"'
    assert parse(*namespaces("--mount"), "sh", "-c", mount, "sh") == sound


def test_a_stack_equals_the_same_pages_in_one_tiff(box, receipts, tmp_path):
    stack = box.client.open_stack()
    for receipt in receipts:
        receipt.save(tmp_path / "sheet.tif")
        stack.append(tmp_path / "sheet.tif")
    receipts[0].save(tmp_path / "all.tif", save_all=True, append_images=receipts[1:])
    assert stack.result() == box.client.parse(tmp_path / "all.tif")


def test_a_running_daemon_follows_the_templates_command(box, tmp_path):
    for name, filling in (("blank.png", None), ("filled.png", 1)):
        Image.fromarray(form(0, "en", filling=filling).pixels).save(tmp_path / name)
    site = ("--config", box.configuration, "--state", box.state)
    box.wait_until_ready()
    (tmp_path / "pagebox").symlink_to(box.state / "cache")
    added = pagebox(
        "templates", "add", "claim", tmp_path / "blank.png", *site, XDG_CACHE_HOME=tmp_path
    )
    assert added.returncode == 0, added.stderr
    assert box.client.parse(tmp_path / "filled.png").pages[0].template == "claim"
    assert pagebox("templates", "list", *site).stdout == "claim\n"
    assert pagebox("templates", "remove", "claim", *site).returncode == 0
    assert box.client.parse(tmp_path / "filled.png").pages[0].template is None


def test_bad_files_and_options_are_refused_before_acceptance(box):
    with pytest.raises(NotADocumentError):
        next(box.client.events(b"not a scan"))
    with pytest.raises(BadOptionsError, match="invoice"):
        box.client.open_stack(Options(fields="invoce"))


@pytest.mark.parametrize(
    ("manifest", "error"),
    [(None, BundleMissingError), ("{", BundleDamagedError), ('{"format": 99}', BundleTooNewError)],
)
def test_a_bad_bundle_is_one_line_and_its_own_status(tmp_path, manifest, error):
    if manifest:
        (tmp_path / "manifest.json").write_text(manifest)
    serve = ("serve", "--state", tmp_path / "state", "--bind", free_endpoint())
    for command in (("parse", tmp_path / "a.png"), serve):
        result = pagebox(*command, "--bundle", tmp_path)
        assert (result.returncode, result.stderr.count("\n")) == (error.exit_status, 1)


def test_the_selftest_passes_and_blames_the_scanner_for_a_bad_scan(box, bundle_folder, tmp_path):
    sheet, scan, support = (tmp_path / name for name in ("sheet.pdf", "scan.png", "support.json"))
    assert pagebox("selftest", "--bundle", bundle_folder, "--sheet", sheet).returncode == 0
    printed = pymupdf.open(sheet)[0].get_pixmap(dpi=30, colorspace="gray")
    pixels = np.frombuffer(printed.samples, np.uint8).reshape(printed.h, printed.w).copy()
    pixels[:, printed.w // 2] = 0
    Image.fromarray(pixels).save(scan)
    result = pagebox(
        "selftest", "--connect", box.endpoint, "--json", "--scan", scan, "--support", support
    )
    report = json.loads(result.stdout)
    checks = {check["name"]: check for check in report["checks"]}
    assert (report["status"], report["via"]) == ("FAIL", "daemon")
    assert result.returncode == SelfTestFailedError.exit_status
    assert {
        checks[f"{name} page"]["status"] for name in ("text", "turned", "table", "formula")
    } == {"PASS"}
    assert [checks[f"scan {name}"]["status"] for name in ("resolution", "streaks")] == [
        "FAIL",
        "WARN",
    ]
    assert "in the scanner" in checks["scan text"]["advice"]
    longest = max(Bundle.open(bundle_folder).manifest.samples["text"].text.split("\n"), key=len)
    assert json.loads(support.read_text())["selftest"] == report
    assert longest[:30] not in support.read_text() + box.log.read_text()


def test_the_selftest_loads_no_formula_model_on_a_box_that_reads_none(box, tmp_path):
    plain = write_configuration(tmp_path / "plain.toml", {"options": {"formulas": "off"}})
    before = box.client.status().totals.pages
    result = pagebox("selftest", "--connect", box.endpoint, "--config", plain)
    assert "formulas are off" in result.stdout
    assert (result.returncode, box.client.status().totals.pages - before) == (0, 3)


def test_the_selftest_says_when_it_has_no_daemon_and_names_a_damaged_file(tmp_path):
    files = {"weights": {"size": 1, "sha256": "0" * 64}}
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 1, "models": {}, "files": files}))
    (tmp_path / "weights").write_text("x")
    result = pagebox("selftest", "--bundle", tmp_path, "--connect", free_endpoint())
    lines = {line.split()[1]: line for line in result.stdout.splitlines()}
    assert result.returncode == SelfTestFailedError.exit_status
    assert lines["daemon"].startswith("WARN") and "in this process" in lines["daemon"]
    assert lines["bundle"].startswith("FAIL") and "weights does not match" in lines["bundle"]


def test_a_known_page_that_comes_back_empty_fails(bundle_folder):
    for name, sample in Bundle.open(bundle_folder).manifest.samples.items():
        assert judge_page(name, sample, Page(0, "ok", rotation=sample.rotation), 0).status == "FAIL"

"""The self-test, through a daemon with real models and without one."""

import json
import re

import numpy as np
import pymupdf
from PIL import Image

from appliance.document import Page
from appliance.selftest import machine
from appliance.selftest.known_pages import judge_page
from appliance.service.errors import SelfTestFailedError
from backends.bundle import Bundle
from tests.support.daemon_process import free_endpoint, write_configuration
from tests.support.daemons import pagebox


def test_the_selftest_passes_and_blames_the_scanner_for_a_bad_scan(
    real_daemon, bundle_folder, tmp_path
):
    sheet, scan, support = (tmp_path / name for name in ("sheet.pdf", "scan.png", "support.json"))
    assert pagebox("selftest", "--bundle", bundle_folder, "--sheet", sheet).returncode == 0
    printed = pymupdf.open(sheet)[0].get_pixmap(dpi=30, colorspace="gray")
    pixels = np.frombuffer(printed.samples, np.uint8).reshape(printed.h, printed.w).copy()
    pixels[:, printed.w // 2] = 0
    Image.fromarray(pixels).save(scan)
    before = real_daemon.client.status()
    result = pagebox(
        "selftest",
        "--connect",
        real_daemon.endpoint,
        "--json",
        "--scan",
        scan,
        "--support",
        support,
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
    after = real_daemon.client.status()
    assert after.totals.flagged_pages > before.totals.flagged_pages
    assert after.review == before.review
    assert "in the scanner" in checks["scan text"]["advice"]
    longest = max(Bundle.open(bundle_folder).manifest.samples["text"].text.split("\n"), key=len)
    assert json.loads(support.read_text())["selftest"] == report
    assert longest[:30] not in support.read_text() + real_daemon.log.read_text()


def test_the_selftest_loads_no_formula_model_on_a_box_that_reads_none(real_daemon, tmp_path):
    plain = write_configuration(tmp_path / "plain.toml", {"options": {"formulas": "off"}})
    before = real_daemon.client.status().totals.pages
    result = pagebox("selftest", "--connect", real_daemon.endpoint, "--config", plain)
    assert "formulas are off" in result.stdout
    assert (result.returncode, real_daemon.client.status().totals.pages - before) == (0, 3)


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


def test_a_bundle_with_no_line_models_gets_a_warning_with_its_cost_and_remedy(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 1, "models": {}, "files": {}}))
    result = pagebox("selftest", "--bundle", tmp_path, "--via", "process")
    assert re.search("WARN +models .*no detector.*slower.*--model detector=DIR", result.stdout)


def test_memory_and_cores_are_those_of_the_cgroup(monkeypatch):
    monkeypatch.setattr(machine, "usable_memory", lambda: 1 << 30)
    monkeypatch.setattr(machine, "usable_cores", lambda: 97)
    assert machine.check_memory().status == "FAIL"
    assert machine.check_processor().detail.startswith("97 cores")

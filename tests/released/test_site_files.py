"""A site's configuration, profiles and half-read folders from the release, under today's code."""

import csv
import json
import re
import shutil
import tomllib

import msgspec
import pytest

from appliance.configuration import load_configuration
from tests.released.programs import site_pipeline
from tests.support.daemon_process import DaemonProcess, write_configuration
from tests.support.subsets import losses

PRINT_DEFAULTS = """
import msgspec
from appliance.configuration import Configuration
print(msgspec.json.encode(Configuration()).decode())
"""
PAGES = {
    "delivery": [
        "Delivery note: DN-4711",
        "Shipped on: 03/04/2025",
        "Please enter by gate 7",
        "Article|Packed",
        "Oak shelf|4",
        "Steel bracket|8",
        "Pieces in all|12",
        "Ada Brown",
        "Received by",
    ],
    "invoice": [
        "Seller: Northgate Timber Ltd",
        "Bill to: Harbour Joinery Ltd",
        "Invoice no: INV-2041",
        "Invoice date: 21 March 2025",
        "Subtotal|100.00",
        "VAT 20%|20.00",
        "Total|£120.00",
    ],
    "receipt": [
        "Corner Grocery Ltd",
        "Date: 2025-03-21",
        "Total|8.40",
        "Cash|10.00",
        "Change|1.60",
    ],
    "contract": [
        "Contract no: C-2025-17",
        "Party A: Northgate Timber Ltd",
        "Party B: Harbour Joinery Ltd",
        "Contract price: USD 5,000.00",
    ],
}


def assert_loads_as_written(path):
    written = tomllib.loads(path.read_text())
    assert losses(written, msgspec.to_builtins(load_configuration(path))) == []


@pytest.mark.parametrize("name", ["cpu-kiosk", "gpu-box"])
def test_the_configuration_that_the_installer_copied_loads(released, name):
    assert_loads_as_written(released.root / "firmware_config" / f"{name}.toml")


def test_every_key_of_the_configuration_is_still_taken(released, tmp_path):
    sections = json.loads(released.python("-c", PRINT_DEFAULTS))
    del sections["version"]
    sections["paths"] = {key: str(tmp_path / key) for key in sections["paths"]}
    sections["options"] = {
        "engine": "fast",
        "as": "table",
        "formulas": "all",
        "unirec": "text",
        "fields": "invoice",
        "locale": "en_GB",
        "password": "secret",
        "rotation": 90,
    }
    assert_loads_as_written(write_configuration(tmp_path / "pagebox.toml", sections))


@pytest.mark.parametrize("kind", PAGES)
def test_a_sites_profile_finds_the_same_values(released, current, kind, tmp_path):
    """The profile is the manual's example, or a copy of a shipped one."""
    if kind == "delivery":
        manual = (released.root / "docs/fields.md").read_text()
        (tmp_path / "own.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.S)[1])
    else:
        shutil.copy(released.root / f"firmware_config/fields/{kind}.toml", tmp_path / "own.toml")
    old, new = (
        tree.run("typed_fields", "own", *PAGES[kind], PAGEBOX_FIELD_PROFILES=tmp_path)
        for tree in (released, current)
    )
    assert len(old[0]) >= 4
    assert losses(old, new) == []


def summary_rows(out):
    with (out / "pagebox-summary.csv").open(encoding="utf-8-sig") as stream:
        return {row["file"]: row for row in csv.DictReader(stream)}


@pytest.mark.parametrize("command", ["parse", "send"])
def test_a_folder_is_carried_on_and_nothing_is_read_twice(released, current, command, tmp_path):
    scans, out = tmp_path / "scans", tmp_path / "out"
    (scans / "march").mkdir(parents=True)
    (scans / "a.png").write_text("Order 17")
    (scans / "march/b.png").write_text("Order 18\nflag")
    with DaemonProcess(tmp_path / "box", {"worker": {"pipeline": site_pipeline.NAME}}) as box:
        where = ("--connect", box.endpoint, "--wait", 60) if command == "send" else ()
        line = (command, scans, "--out", out, "--fields", "title", "--config", box.configuration)
        released.pagebox(*line, *where)
        rows = summary_rows(out)
        written = {path: path.stat().st_mtime_ns for path in out.rglob("*.png.json")}
        (scans / "c.png").write_text("Order 19")
        current.pagebox(*line, *where)
    assert len(written) == 2
    assert {path: path.stat().st_mtime_ns for path in written} == written
    assert losses(rows, summary_rows(out)) == []
    assert summary_rows(out)["c.png"]["title"] == "Order 19"

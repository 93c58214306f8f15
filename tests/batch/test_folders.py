"""Whole folders, and runs that are carried on, on the stand-in pipeline."""

import csv
import json
import os
from functools import partial
from pathlib import Path

import pytest

from appliance.batch.journal import JOURNAL_NAME, Journal
from appliance.batch.plan import BatchFile
from appliance.errors import NotADocumentError
from appliance.service import errors
from tests.support.daemon_process import free_endpoint
from tests.support.daemons import namespaces, pagebox, write_files
from tests.support.stand_in import document


def test_a_folder_is_mirrored_and_a_second_run_does_only_what_is_left(daemon, tmp_path):
    parse = partial(pagebox, "parse", "--config", daemon.configuration)
    latin, scans = os.fsdecode(b"caf\xe9.png"), tmp_path / "scans"
    files = {"=a.png": document("=1+1"), f"2026/{latin}": document("flag"), "bad": b"junk"}
    write_files(scans, files | {".hidden": b"junk", "same": document("x"), "lost": document("x")})
    arguments = (scans, "--out", out := scans / "results", "--fields", "first_page")
    assert "4 read, 1 failed, 0 already done" in parse(*arguments).stderr
    assert (out / "2026" / f"{latin}.json").exists()
    with (out / "pagebox-summary.csv").open(encoding="utf-8-sig") as table:
        rows = {row["file"]: row for row in csv.DictReader(table)}
    assert rows["'=a.png"]["first_page"] == "'=1+1"
    assert (rows[r"2026/caf\xe9.png"]["status"], rows["bad"]["status"]) == ("review", "failed")

    write_files(scans, {"bad": document("mended"), "=a.png": document("changed")})
    (out / "lost.json").unlink()
    with (out / ".pagebox-ledger.jsonl").open("ab") as journal:
        journal.write(b'\n{"v":1,"na')
    second = parse(*arguments)
    told = ["4 accepted, 1 to review, 0 to scan again", "3 read, 0 failed, 2 already done"]
    assert (second.returncode, second.stderr.splitlines()) == (0, told)
    assert "0 read, 0 failed, 5 already done" in parse(*arguments).stderr
    assert "5 read" in parse(*arguments, "--formulas", "off").stderr


def test_nothing_in_a_folder_stops_the_run_or_is_left_out_in_silence(daemon, tmp_path):
    write_files(scans := tmp_path / "scans", {"locked/a": document("a"), "z": document("z")})
    (scans / "locked").chmod(0)
    (scans / "loop").symlink_to(scans)
    (scans / "nowhere").symlink_to("absent")
    os.mkfifo(scans / "pipe")
    unprivileged = (*namespaces()[:1], "--map-user=65534")
    arguments = (scans, "--out", tmp_path / "out", "--connect", daemon.endpoint)
    *said, total = pagebox("send", *arguments, prefix=unprivileged).stderr.splitlines()
    assert [Path(line.split(": ")[1]).name for line in said] == [
        "loop",
        "pipe",
        "locked",
        "nowhere",
    ]
    assert total == "1 read, 2 failed, 0 already done"


def test_the_table_of_a_broken_off_run_shows_what_is_still_to_do(daemon, tmp_path):
    write_files(scans := tmp_path / "scans", {"changed": document("a"), "same": document("b")})
    send = ("send", scans, "--out", tmp_path / "out", "--wait", 0, "--connect")
    pagebox(*send, daemon.endpoint)
    write_files(scans, {"changed": document("changed"), "new": document("c")})
    assert pagebox(*send, free_endpoint()).returncode == errors.UnreachableError.exit_status
    rows = (tmp_path / "out/pagebox-summary.csv").read_text().splitlines()[1:]
    assert [row.split(",")[1] for row in rows] == ["pending", "pending", "ok"]


def test_the_journal_does_not_grow_with_a_file_that_fails_every_night(tmp_path):
    for _ in range(20):
        Journal(tmp_path, ".json", "").record(BatchFile("a", "a"), None, NotADocumentError("no"))
    assert (tmp_path / JOURNAL_NAME).read_text().count("not_a_document") <= 3


@pytest.mark.parametrize("command", ["parse", "send"])
def test_files_are_read_again_with_another_profile_or_template(start_daemon, tmp_path, command):
    paths = {"fields": tmp_path / "profiles", "state": tmp_path / "box/state"}
    daemon = start_daemon(paths=paths)
    write_files(tmp_path, {"scans/a": document("a"), "profiles/first_page.toml": b"version = 1"})
    where = ("--connect", daemon.endpoint, "--wait", 60) * (command == "send")

    def reads(out, *flags):
        line = (tmp_path / "scans", "--out", tmp_path / out, "--config", daemon.configuration)
        return "1 read" in pagebox(command, *line, *where, *flags).stderr

    fields = ("fields", "--fields", "first_page")
    assert reads(*fields) and reads("plain")
    write_files(tmp_path, {"profiles/first_page.toml": b"version = 2"})
    assert [reads(*fields), reads(*fields), reads("plain")] == [True, False, False]
    write_files(daemon.state, {"templates/form.template": b""})
    assert reads("plain")


def test_files_are_read_again_with_another_bundle(daemon, tmp_path):
    def reads(weights):
        files = {"weights": {"size": 1, "sha256": weights}}
        manifest = json.dumps({"format": 1, "models": {}, "files": files}).encode()
        write_files(tmp_path / "bundle", {"weights": b"1", "manifest.json": manifest})
        line = (tmp_path / "scans", "--out", tmp_path / "out", "--bundle", tmp_path / "bundle")
        return "1 read" in pagebox("parse", *line, "--config", daemon.configuration).stderr

    write_files(tmp_path, {"scans/a": document("a")})
    assert [reads("old"), reads("old"), reads("new")] == [True, False, True]


def test_an_entry_with_no_fingerprint_is_kept_until_the_next_change(tmp_path):
    write_files(tmp_path, {"a": b"", "a.json": b""})
    item, first = BatchFile(str(tmp_path / "a"), "a"), Journal(tmp_path, ".json", "")
    first.is_done(item)
    first.record(item, None, None)

    done = [Journal(tmp_path, ".json", "", now).is_done(item) for now in ("one", "one", "two")]
    assert done == [True, True, False]

"""`pagebox watch` as a site runs it."""

import contextlib
import json
import shutil
import subprocess

import pytest

from appliance.protocol.messages import Approve, ListHeld
from appliance.protocol.review import Edits
from tests.support.bridges import BridgeProcess
from tests.support.daemons import pagebox, until, write_files
from tests.support.faults.slow_scanner import watch_through_kills
from tests.support.stand_in import document


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def watch(inbox, out, tmp_path):
    with contextlib.ExitStack() as stack:

        def start(daemon, *flags):
            arguments = ("watch", inbox, "--out", out, "--settle", 0.02, *flags)
            return stack.enter_context(BridgeProcess(daemon, tmp_path / "log", *arguments))

        yield start


def text_at(path):
    until(path.exists)
    return path.read_text()


def test_names_that_come_again_and_bad_files_overwrite_nothing(daemon, watch, inbox, out):
    watch(daemon, "--format", "txt")
    sent = [document("first"), b"junk", document("third", "raise")]
    for content, place in zip(sent, ("done/a.p", "failed/a-2.p", "failed/a-3.p"), strict=True):
        (inbox / "a.p").write_bytes(content)
        assert text_at(inbox / place).encode() == content
    assert text_at(out / "a.p.txt") == "first\n\n"
    assert text_at(out / "a-2.p.error.txt").startswith("not_a_document: ")
    assert "Page 2 could not be read" in text_at(out / "a-3.p.txt")
    second = pagebox("watch", inbox, "--out", out / "other")
    assert (second.returncode, "another `pagebox watch`" in second.stderr) == (21, True)


def test_folders_have_their_own_options(daemon, watch, inbox, out):
    notepad = 'fields = "first_page"\r\n'.encode("utf-16")
    settings = {"ap/pagebox.toml": notepad, "ap/md/pagebox.toml": b'format = "md"'}
    write_files(inbox, settings | {"bad/pagebox.toml": b'feilds = "invoice"'})
    write_files(inbox, dict.fromkeys(["a", "ap/a", "ap/md/a", "bad/a"], document("4711")))
    watch(daemon)
    assert json.loads(text_at(out / "a.json"))["fields"] == {}
    assert json.loads(text_at(out / "ap/a.json"))["fields"]["first_page"]["value"] == "4711"
    assert "- first_page: 4711" in text_at(out / "ap/md/a.md")
    assert "did you mean `fields`" in text_at(out / "bad/a.error.txt")
    until((inbox / "failed/bad/a").exists)


def test_files_wait_while_the_box_refuses_the_command_line(daemon, watch, inbox, out):
    write_files(inbox, {"a": document("a"), "own/a": document("a")})
    write_files(inbox, {"own/pagebox.toml": b'fields = "reciept"'})
    watcher = watch(daemon, "--fields", "invoce")
    until(lambda: "tried again: no field profile named invoce" in watcher.log.read_text())
    assert "reciept" in text_at(out / "own/a.error.txt")
    watcher.kill()
    watch(daemon)
    until((inbox / "done/a").exists)


@pytest.mark.parametrize("away", ["in", "out"])
def test_a_share_may_go_away_and_come_back(daemon, watch, inbox, out, tmp_path, away):
    watcher = watch(daemon)
    (inbox / "a").write_bytes(document(f"wait {tmp_path}/go"))
    until(lambda: list(tmp_path.glob("go.*")))
    (tmp_path / away).rename(tmp_path / "away")
    (tmp_path / "go").touch()
    until(lambda: "wait" in watcher.log.read_text())
    (tmp_path / "away").rename(tmp_path / away)
    until((inbox / "done/a").exists)
    assert [path.name for path in out.glob("[!.]*")] == ["a.json"]


def test_a_correction_is_written_also_after_a_restart(start_daemon, watch, inbox, out):
    daemon = start_daemon(review={"enabled": True})
    watcher = watch(daemon, "--format", "txt")
    (inbox / "a").write_bytes(document("flag 7O0"))
    until((inbox / "done/a").exists)
    assert "needs review" in text_at(out / "a.txt")
    watcher.kill()
    (out / "a.txt").unlink()
    (held,) = daemon.client.request(ListHeld(1)).held
    daemon.client.request(Approve(1, held.ticket, Edits(blocks={0: "700"})))
    watcher.start()
    assert text_at(out / "a.txt") == "700\n\n"


def test_each_file_has_one_result_through_kills(tmp_path):
    tally = watch_through_kills(tmp_path, files=16, kills=4, pause=0.01)
    assert tally.is_exact, (tally, (tmp_path / "log").read_text())


@pytest.mark.skipif(not shutil.which("scanimage"), reason="needs SANE")
def test_a_scan_from_sane_is_read(real_daemon, watch, inbox, out, tmp_path):
    watch(real_daemon)
    write_files(tmp_path / "sane", {"dll.conf": b"test\n"})  # so that no network is searched
    scan = ["scanimage", "-d", "test", "--test-picture=Grid", "--resolution=100", "--format=png"]
    subprocess.run(
        [*scan, f"--batch={inbox}/sheet-%d.png", "--batch-count=2"],
        env={"SANE_CONFIG_DIR": str(tmp_path / "sane"), "PATH": "/usr/bin"},
        check=True,
    )
    for number in (1, 2):
        (page,) = json.loads(text_at(out / f"sheet-{number}.png.json"))["pages"]
        assert page["status"] != "error" and page["width"] > 0

"""No accepted job is lost, and nothing erased remains."""

import os
import signal
import subprocess

import pytest
import zmq

from appliance.client import new_job_id
from appliance.errors import TooLargeError
from appliance.protocol.messages import Close
from appliance.service.errors import (
    DamagedResultError,
    DiskFullError,
    ExpiredError,
    UnknownJobError,
)
from tests.support.daemons import namespaces, texts, until
from tests.support.faults import random_kills
from tests.support.stand_in import document


def stored_bytes(daemon):
    files = [path for path in daemon.state.rglob("*") if path.is_file()]
    return b"".join(os.fsencode(path) + path.read_bytes() for path in [*files, daemon.log])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_job_carries_on_after_a_restart(start_daemon, connect, tmp_path, how):
    daemon, job, gate = start_daemon(), new_job_id(), tmp_path / "gate"
    wire = connect(daemon)
    wire.send("parse", job, b"LOCKED\none\nwait %s" % bytes(gate), options={"password": "p\r\nw"})
    assert [wire.receive()["seq"], wire.receive()["seq"]] == [0, 1]
    daemon.process.send_signal(how)
    assert daemon.process.wait() == (0 if how == signal.SIGTERM else -how)
    gate.touch()
    daemon.start()
    until(lambda: daemon.client.status().totals.jobs == 1)
    assert daemon.client.status().totals.pages == 1
    page, done = daemon.client.resume(job, after=1)
    assert (page.seq, page.page.status, done.seq, done.failed_pages) == (2, "ok", 3, [])


def test_random_kills_deliver_each_page_once_and_in_order(tmp_path):
    tally = random_kills.measure(tmp_path, kills=6, clients=8, seed=1)
    assert tally["pages"] > 0
    assert (tally["wrong_streams"], tally["files_left"]) == (0, 0)


def test_the_same_request_repeats_no_work_and_another_is_refused(daemon, connect):
    wire, job, file = connect(daemon), new_job_id(), document("one", "two")
    wire.send("parse", job, file)
    first, read = wire.rest(), daemon.client.status().totals.pages
    wire.send("parse", job, file)
    assert wire.rest() == first
    assert daemon.client.status().totals.pages == read
    assert wire.ask("parse", job, document("one"))["code"] == "conflict"
    assert wire.ask("parse", job, file, options={"password": "x"})["code"] == "conflict"
    assert wire.ask("open", job)["code"] == "conflict"
    assert wire.ask("resume", job, after=99) == first[-1]


def test_input_goes_when_the_job_ends_and_results_when_acknowledged(start_daemon, connect):
    daemon, job = start_daemon(), new_job_id()
    wire, options = connect(daemon), {"password": "open-sesame", "fields": "first_page"}
    assert wire.ask("parse", new_job_id(), b"refused words")["code"] == "not_a_document"
    wire.send("parse", job, b"LOCKED\nprivate words\nraise private words", options=options)
    wire.rest()
    stored = stored_bytes(daemon)
    assert b"private words" in stored
    for secret in (b"LOCKED", b"open-sesame", b"refused words", job.encode()):
        assert secret not in stored
    assert wire.ask("ack", job)["event"] == "ok"
    assert b"private words" not in stored_bytes(daemon)
    assert wire.ask("resume", job)["code"] == "unknown_job"


def test_what_a_kill_leaves_behind_is_erased_at_the_next_start(start_daemon):
    daemon = start_daemon()
    daemon.wait_until_ready()
    daemon.kill()
    (daemon.spool / "half-received").write_bytes(b"private words")
    daemon.start()
    daemon.wait_until_ready()
    assert b"private words" not in stored_bytes(daemon)


def test_unacknowledged_results_expire(start_daemon, connect):
    daemon, job = start_daemon(queue={"keep_results_days": 0.3 / 86400}), new_job_id()
    wire = connect(daemon)
    wire.send("parse", job, document("private words"))
    wire.rest()
    until(lambda: not any(daemon.spool.iterdir()))
    with pytest.raises(ExpiredError):
        list(daemon.client.resume(job))
    assert b"private words" not in stored_bytes(daemon)
    assert "expired unacknowledged" in daemon.log.read_text()
    assert texts(daemon.client.parse(document("again"), job_id=job)) == ["again"]


def test_a_job_cannot_be_acknowledged_before_it_ends(daemon, connect):
    wire, job = connect(daemon), new_job_id()
    wire.ask("open", job)
    assert wire.ask("ack", job)["code"] == "conflict"


def test_limits_of_size_and_disk_are_clear_refusals(start_daemon):
    with pytest.raises(TooLargeError, match=r"takes 0\.001 MB"):
        start_daemon("small", queue={"max_file_mb": 0.001}).client.parse(document("x" * 2000))
    with pytest.raises(DiskFullError):
        start_daemon("full", queue={"reserve_disk_mb": 1e12}).client.parse(document("x"))


@pytest.fixture
def small_disk(start_daemon, tmp_path):
    """A daemon with a disk of its own, and a function that fills it and gives the filler."""
    (state := tmp_path / "box" / "state").mkdir(parents=True)
    mount = f'mount -t tmpfs -o size=1m none {state} && exec "$@"'
    prefix = (*namespaces("--mount"), "sh", "-c", mount, "sh")
    daemon = start_daemon(prefix=prefix, queue={"reserve_disk_mb": 0})

    def fill():
        filler = f"/proc/{daemon.process.pid}/root{state}/filler"
        subprocess.run(["dd", "if=/dev/zero", f"of={filler}"], capture_output=True)
        return filler

    return daemon, fill


def test_a_disk_that_really_fills_refuses_new_jobs_and_keeps_accepted_ones(
    small_disk, connect, tmp_path
):
    (daemon, fill), gate = small_disk, tmp_path / "gate"
    wire = connect(daemon)
    assert wire.ask("parse", new_job_id(), document(f"wait {gate}"))["event"] == "accepted"
    filler = fill()
    gate.touch()
    until(lambda: daemon.client.status().last_error)
    for refused in (wire.ask("parse", new_job_id(), document("x")), wire.ask("open", new_job_id())):
        assert (refused["code"], refused["retry"]) == ("disk_full", True)
    subprocess.run(["rm", filler], check=True)
    assert [event["event"] for event in wire.rest()] == ["page", "done"]


def test_cancel_and_ack_work_on_a_full_disk(small_disk, connect):
    (daemon, fill), finished, running = small_disk, new_job_id(), new_job_id()
    daemon.client.parse(document("one"), job_id=finished, acknowledge=False)
    wire = connect(daemon, zmq.REQ)
    assert wire.ask("open", running)["event"] == "accepted"
    fill()
    assert wire.ask("cancel", running)["event"] == "ok"
    assert wire.ask("resume", running)["code"] == "cancelled"
    for job in (running, finished):
        fill()
        assert wire.ask("ack", job)["event"] == "ok"
        assert wire.ask("resume", job)["code"] == "unknown_job"


def test_an_unwritable_spool_is_one_line_and_the_job_carries_on(start_daemon, connect, tmp_path):
    unprivileged = (*namespaces()[:1], "--map-user=65534")
    daemon, gate, job = start_daemon(prefix=unprivileged), tmp_path / "gate", new_job_id()
    wire = connect(daemon)
    assert wire.ask("parse", job, document(f"wait {gate}"))["event"] == "accepted"
    folders = [daemon.spool, *daemon.spool.iterdir()]
    for folder in folders:
        folder.chmod(0o500)
    gate.touch()
    until(lambda: daemon.client.status().last_error)
    assert wire.ask("parse", new_job_id(), document("x"))["code"] == "disk_full"
    assert wire.ask("cancel", job)["code"] == "disk_full"
    for folder in folders:
        folder.chmod(0o700)
    assert [event["event"] for event in wire.rest()] == ["page", "done"]
    log = daemon.log.read_text()
    assert (log.count("Permission denied"), "Traceback" in log) == (1, False)


def change_a_digit(daemon):
    (page,) = daemon.spool.glob("*/1.page")
    page.write_bytes(page.read_bytes().replace(b"Total 71.50", b"Total 77.50"))


def test_a_result_that_changed_on_disk_is_not_delivered_and_can_be_had_again(start_daemon):
    daemon, job, file = start_daemon(), new_job_id(), document("Total 71.50")
    daemon.client.parse(file, job_id=job, acknowledge=False)
    change_a_digit(daemon)
    events = daemon.client.resume(job, after=0)
    with pytest.raises(DamagedResultError):
        next(events)
    with pytest.raises(UnknownJobError, match="damaged"):
        list(daemon.client.resume(job))
    assert daemon.client.status().set_aside == 1
    assert texts(daemon.client.parse(file, job_id=job)) == ["Total 71.50"]
    assert "Total" not in daemon.log.read_text()


def test_no_field_is_taken_from_a_page_that_changed_on_disk(start_daemon, connect):
    daemon, job = start_daemon(), new_job_id()
    wire = connect(daemon)
    wire.ask("open", job, options={"fields": "first_page"})
    wire.send("append", job, document("Total 71.50"), sheet=0)
    assert [wire.receive()["event"], wire.receive()["event"]] == ["ok", "page"]
    change_a_digit(daemon)
    daemon.client.request(Close(1, job))
    assert wire.receive()["code"] == "damaged_result"

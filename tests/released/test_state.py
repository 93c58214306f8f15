"""A released box is killed at work, and today's daemon takes over its state folder."""

import contextlib
import shutil
from types import SimpleNamespace

import msgspec
import pytest

from appliance.client import Box, Client, Document
from appliance.protocol.messages import Approve, ListHeld, View
from appliance.service.errors import (
    AccessDeniedError,
    DiskFullError,
    JobCancelledError,
    UnknownJobError,
)
from tests.support.daemon_process import DaemonProcess
from tests.support.daemons import texts
from tests.support.faults.fault_sweep import open_spool
from tests.support.faults.faulty_disk import FaultyDisk, read_tree, write_tree
from tests.support.subsets import losses


@pytest.fixture(scope="module")
def interrupted(released, tmp_path_factory):
    """The folder, what the program says of it, and a copy of the state as the kill left it."""
    folder = tmp_path_factory.mktemp("box")
    return folder, released.run("interrupted_box", folder), read_tree(folder / "state")


@pytest.fixture(scope="module")
def box(interrupted):
    folder, left, _ = interrupted
    (folder / "restarted").touch()
    with DaemonProcess(folder, left["settings"]) as daemon:
        clients = {
            name: Client(Box(daemon.endpoint, folder / f"{name}.key"), patience=60)
            for name in ("kiosk", "clerk", "stolen")
        }
        yield SimpleNamespace(state=daemon.state, **left, **clients)


def as_json(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def held_pages(client):
    """Each waiting page's view and ticket, by its text."""
    tickets = [waiting.ticket for waiting in client.request(ListHeld(1)).held]
    views = {ticket: client.request(View(1, ticket)).view for ticket in tickets}
    return {view.page.blocks[0].text: (view, ticket) for ticket, view in views.items()}


def test_an_unacknowledged_result_is_replayed_whole_and_to_its_owner_alone(box):
    job = box.jobs["unacknowledged"]
    with pytest.raises(UnknownJobError):
        list(box.clerk.resume(job["id"]))
    assert job["events"][-1]["event"] == "done"
    assert losses(job["events"], as_json(list(box.kiosk.resume(job["id"])))) == []


def test_an_unfinished_job_is_finished_and_its_flagged_page_held(box):
    job = box.jobs["unfinished"]
    *events, done = box.kiosk.resume(job["id"])
    assert losses(job["events"], as_json(events[:2])) == []
    assert [event.page.blocks[0].text[:5] for event in events[1:]] == ["flag ", "wait ", "third"]
    assert (done.flagged_pages, done.fields["title"].value) == ([0], "flag first")
    assert held_pages(box.kiosk)["flag first"][0].picture == b"picture of flag first"


def test_an_unfinished_job_still_has_its_password(box):
    _, *pages, done = box.kiosk.resume(box.jobs["locked"]["id"])
    assert (len(pages), done.failed_pages) == (2, [])


def test_a_cancelled_job_keeps_its_pages_and_its_end(box):
    events = box.kiosk.resume(box.jobs["cancelled"]["id"], after=0)
    assert next(events).page.blocks[0].text == "kept"
    with pytest.raises(JobCancelledError):
        next(events)


def test_an_open_stack_takes_more_sheets(box):
    stack = box.kiosk.open_stack(job_id=box.jobs["stack"]["id"], sheets=box.jobs["stack"]["sheets"])
    stack.append(b"sheet 2")
    assert texts(stack.result()) == ["sheet 1", "sheet 2"]


def test_the_review_queue_keeps_its_corrections_and_its_waiting_page(box):
    job = box.jobs["reviewed"]
    sent = msgspec.convert(job["document"], Document)
    halfway = box.kiosk.corrections(job["id"]).apply(sent)
    assert (texts(halfway), halfway.flagged_pages) == (["100", "flag 2O0", "clean"], [1])
    view, ticket = held_pages(box.clerk)["flag 2O0"]
    assert ([ticket], view.picture) == ([old["ticket"] for old in box.held], b"picture of flag 2O0")
    assert losses(job["document"]["pages"][1], as_json(view.page)) == []
    box.clerk.request(Approve(1, ticket))
    final = box.kiosk.corrections(job["id"]).apply(sent)
    assert (final.flagged_pages, final.fields["title"].value) == ([], "100")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("spool.sqlite-wal", lambda log: log[:100] + bytes([log[100] ^ 1]) + log[101:]),
        ("spool.sqlite-wal", lambda log: log[: len(log) // 2]),
        ("spool.sqlite", lambda index: b""),
        ("spool.sqlite", lambda index: bytes(len(index))),
    ],
)
def test_what_a_damaged_index_cannot_explain_is_set_aside(interrupted, tmp_path, name, damage):
    tree = interrupted[2]
    spool = open_spool(write_tree(tmp_path, tree | {name: damage(tree[name])}))
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    aside, converted = spool.disk.list_set_aside(), {job.name for job in spool.jobs.values()}
    assert len(spool.jobs) == 5 or aside
    for file, content in tree["spool"].items():
        assert content in stored or file in converted


def test_a_migration_that_fails_anywhere_is_run_again(interrupted, tmp_path):
    def migrate(failing):
        disk = FaultyDisk(state := write_tree(tmp_path / "state", interrupted[2]), failing)
        with contextlib.suppress(DiskFullError), disk.watching():
            open_spool(state)
        spool = open_spool(state)
        assert not spool.disk.list_set_aside()
        found = {
            key: (job.options, job.sheets, job.stored_seqs, job.last_seq)
            for key, job in spool.jobs.items()
        }
        shutil.rmtree(state)
        return found, disk.calls

    sound, calls = migrate(range(0))
    assert len(sound) == 5
    for call in range(0, calls, 5):
        assert migrate(range(call, calls * 2))[0] == sound


def test_keys_keep_their_roles_and_a_revoked_one_stays_out(box, current):
    listed = current.pagebox("keys", "list", "--state", box.state)
    assert len(box.keys.splitlines()) == 2
    assert all(line in listed for line in box.keys.splitlines())
    with pytest.raises(AccessDeniedError):
        box.stolen.status()

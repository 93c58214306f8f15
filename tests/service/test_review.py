"""The review queue."""

from types import SimpleNamespace

import msgspec
import pytest

from appliance.client import Box, Client, Options, new_job_id
from appliance.configuration import ReviewSettings
from appliance.document import Page
from appliance.protocol.keys import Keyring
from appliance.protocol.messages import Approve, ListHeld, View
from appliance.protocol.review import Edits
from appliance.protocol.status import ReviewCounts
from appliance.service.errors import BadRequestError, DamagedResultError, UnknownJobError
from appliance.service.review.queue import ReviewQueue
from tests.support.daemons import texts, until
from tests.support.faults.fault_sweep import open_spool
from tests.support.stand_in import document

ON = {"enabled": True}


def held(client):
    return client.request(ListHeld(1)).held


def kept_bytes(daemon):
    return b"".join(path.read_bytes() for path in daemon.state.rglob("*") if path.is_file())


def test_only_flagged_pages_are_kept_and_a_client_gets_their_corrections(start_daemon):
    daemon, job = start_daemon(review=ON), new_job_id()
    client = daemon.client
    parsed = client.parse(document("flag 1O0", "private"), Options(fields="first_page"), job_id=job)
    assert b"private" not in kept_bytes(daemon)
    daemon.kill()
    daemon.start()
    (entry,) = held(client)
    assert client.request(View(1, entry.ticket)).view.picture == b"picture of flag 1O0"
    assert client.corrections(job).waiting == [0]
    with pytest.raises(BadRequestError, match="no block 7"):
        client.request(Approve(1, entry.ticket, Edits(blocks={0: "lost", 7: "x"})))
    client.request(Approve(1, entry.ticket, Edits(blocks={0: "100"}, fields={"first_page": "100"})))
    corrected = client.corrections(job).apply(parsed)
    assert (texts(corrected), corrected.flagged_pages) == (["100", "private"], [])
    assert corrected.fields["first_page"].value == "100"
    assert held(client) == []
    assert b"picture of" not in kept_bytes(daemon)


def test_pages_that_nobody_saw_are_erased_and_counted(start_daemon):
    daemon = start_daemon(review=ON | {"keep_hours": 0.3 / 3600, "max_pages": 2})
    daemon.client.parse(document(*["flag private"] * 3))
    until(lambda: daemon.client.status().review.expired_unseen == 3)
    assert b"private" not in kept_bytes(daemon)


def test_the_limit_covers_unfinished_jobs_and_every_page_not_kept_is_counted(start_daemon):
    daemon = start_daemon(review=ON | {"max_pages": 2})
    stacks = [daemon.client.open_stack() for _ in range(4)]
    for number, text in enumerate(["flag unseen", "flag", "flag", "flag"]):
        stacks[number].append(document(text))
        until(lambda: not daemon.client.status().queue.pages)
        if number == 1:
            daemon.kill()
            daemon.start()
    assert [stack.result().flagged_pages for stack in stacks] == [[0]] * 4
    assert daemon.client.status().review == ReviewCounts(waiting=2, expired_unseen=2)


def test_a_damaged_record_is_set_aside_and_does_not_keep_the_box_from_starting(start_daemon):
    daemon = start_daemon(review=ON)
    daemon.client.parse(document("flag private"))
    daemon.kill()
    next(daemon.state.glob("review/*/case.json")).write_text("{")
    daemon.start()
    status = daemon.client.status()
    assert (status.review, status.set_aside) == (ReviewCounts(waiting=0, expired_unseen=1), 1)
    assert b"picture of flag private" in kept_bytes(daemon)


def test_a_correction_that_changed_on_disk_is_not_given(start_daemon):
    daemon, job = start_daemon(review=ON), new_job_id()
    daemon.client.parse(document("flag"), job_id=job)
    daemon.client.request(Approve(1, held(daemon.client)[0].ticket, Edits(blocks={0: "Sum 71.50"})))
    page = next(daemon.state.glob("review/*/0.json"))
    page.write_bytes(page.read_bytes().replace(b"71.50", b"77.50"))
    with pytest.raises(DamagedResultError):
        daemon.client.corrections(job)


def test_a_picture_that_comes_after_its_job_was_cancelled_is_not_kept(tmp_path):
    queue = ReviewQueue(ReviewSettings(enabled=True), open_spool(tmp_path))
    job = SimpleNamespace(name="cancelled", ended=1.0)
    queue.keep(job, msgspec.json.encode(Page(0, "ok")), b"picture")
    assert not any((tmp_path / "review").iterdir())


def test_nothing_is_kept_when_the_queue_is_off_or_the_job_is_cancelled(daemon, start_daemon):
    daemon.client.parse(document("flag private"))
    with pytest.raises(BadRequestError, match=r"\[review\]"):
        held(daemon.client)
    reviewing = start_daemon(review=ON)
    events = reviewing.client.events(document("flag private", "sleep 1000"))
    assert [next(events).seq, next(events).seq] == [0, 1]
    events.close()
    until(lambda: not any(reviewing.spool.iterdir()))
    assert b"private" not in kept_bytes(daemon) + kept_bytes(reviewing)


def test_a_job_may_ask_that_none_of_its_pages_is_held(start_daemon):
    client = start_daemon(review=ON).client
    assert client.parse(document("flag"), hold=False).flagged_pages == [0]
    assert client.status().review == ReviewCounts(waiting=0, expired_unseen=0)


def test_only_a_reviewer_sees_the_pages_of_another_client(start_daemon, tmp_path):
    keyring, names = Keyring(tmp_path / "keys"), ("sender", "other", "reviewer")
    for name in names:
        keyring.create(name, tmp_path / name, reviewer=name == "reviewer")
    daemon = start_daemon(
        review=ON, paths={"keys": keyring.folder}, server={"keys_on_loopback": True}
    )
    sender, other, reviewer = (Client(Box(daemon.endpoint, tmp_path / name)) for name in names)
    sender.parse(document("flag"))
    assert [len(held(client)) for client in (sender, other, reviewer)] == [1, 0, 1]
    with pytest.raises(UnknownJobError):
        other.request(View(1, held(sender)[0].ticket))

"""A stack fed sheet by sheet is one document."""

import pytest
import zmq

from appliance.client import Options, new_job_id
from appliance.errors import NotADocumentError
from appliance.service.errors import DeadlineError, JobCancelledError, UnknownJobError
from tests.support.daemons import texts, until
from tests.support.stand_in import document


def test_a_stack_equals_the_same_pages_in_one_file(daemon):
    options = Options(fields="first_page")
    stack = daemon.client.open_stack(options)
    stack.append(document("one"))
    with pytest.raises(NotADocumentError):
        stack.append(b"a jammed sheet")
    stack.append(document("flag two", "three"))
    assert stack.result() == daemon.client.parse(document("one", "flag two", "three"), options)


def test_each_sheet_streams_before_the_next_is_sent(daemon):
    stack = daemon.client.open_stack()
    events = stack.events()
    assert next(events).pages is None
    for number in range(3):
        stack.append(document(f"sheet {number}"))
        assert next(events).page.index == number
    stack.close()
    assert [event.seq for event in events] == [4]


def test_appends_may_repeat_but_not_skip_or_change(daemon, connect):
    wire, job = connect(daemon, zmq.REQ), new_job_id()
    assert wire.ask("open", job)["event"] == "accepted"
    for _ in range(2):
        assert wire.ask("append", job, document("one"), sheet=0)["sheet"] == 0
    assert wire.ask("append", job, document("other"), sheet=0)["code"] == "conflict"
    assert wire.ask("append", job, document("three"), sheet=2)["code"] == "gap"
    assert wire.ask("close", job, sheets=2)["code"] == "gap"
    assert wire.ask("append", job, document("two"), sheet=1)["event"] == "ok"
    assert len(wire.ask("close", job, sheets=2)["pages"]) == 2
    assert wire.ask("append", job, document("two"), sheet=1)["event"] == "ok"
    assert wire.ask("append", job, document("late"), sheet=2)["code"] == "conflict"


def test_requests_sent_without_waiting_are_taken_in_order(daemon, connect):
    wire, job = connect(daemon), new_job_id()
    wire.send("open", job)
    for number in range(20):
        wire.send("append", job, document(str(number)), sheet=number)
    wire.send("close", job, sheets=20)
    pages = [event["page"] for event in wire.rest() if event["event"] == "page"]
    assert [page["blocks"][0]["text"] for page in pages] == [str(n) for n in range(20)]


def test_a_stack_outlasts_a_kill_and_may_be_larger_than_the_queue(start_daemon):
    daemon, sheets = start_daemon(queue={"max_queue_mb": 0.001}), [c * 400 for c in "abcd"]
    stack = daemon.client.open_stack()
    for sheet in sheets:
        stack.append(document(sheet))
        if sheet == sheets[1]:
            daemon.kill()
            daemon.start()
    assert texts(stack.result()) == sheets


def test_a_cancelled_stack_tells_the_feeder_why(daemon):
    stack = daemon.client.open_stack()
    daemon.client.cancel(stack.job_id)
    with pytest.raises(JobCancelledError):
        stack.append(document("one"))


def test_a_stack_that_its_feeder_gives_up_is_erased(daemon):
    stack = daemon.client.open_stack()
    stack.append(document("private words"))
    stack.cancel()
    assert not any(b"private" in path.read_bytes() for path in daemon.spool.glob("*/*"))
    with pytest.raises(UnknownJobError):
        next(stack.events())


def test_a_feeder_that_restarts_carries_on_with_its_stack(daemon):
    first = daemon.client.open_stack()
    first.append(document("one"))
    again = daemon.client.open_stack(job_id=first.job_id, sheets=first.sheets)
    again.append(document("two"))
    assert texts(again.result()) == ["one", "two"]


def test_an_abandoned_stack_ends_and_keeps_its_pages(start_daemon):
    daemon = start_daemon(queue={"stack_idle_hours": 1.5 / 3600})
    stack = daemon.client.open_stack()
    stack.append(document("one"))
    until(lambda: daemon.client.status().queue.jobs == 0)
    events = stack.events()
    assert [next(events).seq, next(events).page.status] == [0, "ok"]
    with pytest.raises(DeadlineError, match="no `close`"):
        next(events)

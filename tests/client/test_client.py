"""The blocking and asyncio clients."""

import asyncio
import itertools
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import zmq

from appliance.client import AsyncClient, Client, PageRead, asynchronous, connection, new_job_id
from appliance.errors import PasswordError, UnreadableFileError
from appliance.protocol.messages import address, encode_body, error_body
from appliance.service.errors import (
    BadRequestError,
    BusyError,
    ConfigurationError,
    DeadlineError,
    DiskFullError,
    UnknownJobError,
    UnreachableError,
)
from tests.support.daemon_process import free_endpoint
from tests.support.daemons import texts, until
from tests.support.stand_in import document


def test_asyncio_calls_overlap_and_agree_with_the_blocking_client(daemon):
    files = [document(f"sleep 0.01 {n}", "two") for n in range(10)]

    async def parse_all():
        client = AsyncClient(daemon.endpoint, patience=60)
        stack = await client.open_stack()
        await stack.append(files[0])
        assert await stack.result() == daemon.client.parse(files[0])  # also inside a running loop
        return await asyncio.gather(*map(client.parse, files))

    assert asyncio.run(parse_all()) == [daemon.client.parse(file) for file in files]


def test_errors_come_back_as_their_own_class(daemon, tmp_path):
    with pytest.raises(PasswordError):
        daemon.client.parse(b"LOCKED\none")
    with pytest.raises(UnreadableFileError):
        daemon.client.parse(tmp_path / "absent.png")
    with pytest.raises(UnknownJobError):
        daemon.client.cancel(new_job_id())


def test_a_refusal_is_one_refusal_on_the_box(daemon):
    before = daemon.client.status().totals.refusals
    with pytest.raises(PasswordError):
        daemon.client.parse(b"LOCKED\none")
    daemon.client.parse(memoryview(bytearray(document("sleep 0.05"))))
    status = daemon.client.status()
    assert (status.totals.refusals - before, status.last_error.code) == (1, "password_needed")


def test_a_result_is_given_although_the_box_fails_to_erase_it():
    with zmq.Context() as context, context.socket(zmq.ROUTER) as box, ThreadPoolExecutor() as pool:
        box.bind(endpoint := free_endpoint())
        call = pool.submit(Client(endpoint).parse, b"file")
        for seq, body in ((1, encode_body("done")), (None, error_body(DiskFullError("full")))):
            box.send_multipart([box.recv_multipart()[0], address("job", seq, body)])
        assert call.result(60).pages == []


def test_an_absent_daemon_is_an_error_and_not_a_hang():
    with pytest.raises(UnreachableError, match="pagebox serve"):
        Client(free_endpoint(), patience=0.2).parse(b"x")
    with pytest.raises(DeadlineError):
        Client(free_endpoint(), patience=1000).parse(b"x", deadline=0.2)


def test_leaving_a_stream_cancels_the_job_unless_it_was_named(start_daemon, tmp_path):
    daemon, job, gate = start_daemon(), new_job_id(), tmp_path / "gate"
    for job_id in (None, job):
        events = daemon.client.events(document("one", f"wait {gate}"), job_id=job_id)
        assert [next(events).seq, next(events).seq] == [0, 1]
        events.close()
    until(lambda: daemon.client.status().queue.jobs == 1)
    gate.touch()
    assert [event.seq for event in daemon.client.resume(job, after=1)] == [2, 3]
    assert not any(daemon.spool.iterdir())


def test_a_named_result_stays_until_it_is_acknowledged(daemon):
    client, job = daemon.client, new_job_id()
    assert client.submit(document("one"), job_id=job).pages == 1
    parsed = client.parse(document("one"), job_id=job, acknowledge=False)
    for _ in range(2):  # as by a program that was killed before it had stored the result
        assert list(client.resume(job, acknowledge=False))[1].page == parsed.pages[0]
    for _ in range(2):
        client.acknowledge(job)
    with pytest.raises(UnknownJobError):
        list(client.resume(job))
    with pytest.raises(BadRequestError, match="job_id"):
        client.parse(document("one"), acknowledge=False)


def test_a_stack_can_be_stored_before_it_is_erased(daemon):
    stack = daemon.client.open_stack()
    stack.append(document("one"))
    assert stack.result(acknowledge=False) == stack.result()


def test_a_client_may_hear_of_a_busy_box_and_have_a_share_of_its_own(start_daemon):
    busy = start_daemon(queue={"max_jobs": 2})
    busy.client.open_stack()
    with pytest.raises(BusyError):
        Client(busy.endpoint, wait_when_busy=False).parse(document("one"))
    other = Client(busy.endpoint, wait_when_busy=False, name="kiosk-2")
    assert texts(other.parse(document("one"))) == ["one"]


def test_the_next_box_is_used_when_one_is_down_or_busy(daemon, start_daemon):
    busy = start_daemon(queue={"max_jobs": 2})
    busy.client.open_stack()
    client = Client([free_endpoint(), busy.endpoint, daemon.endpoint], patience=60)
    assert texts(client.parse(document("one"))) == ["one"]
    assert busy.client.status().totals.refusals >= 1


def test_a_job_moves_on_when_its_box_dies_and_no_page_comes_twice(daemon, start_daemon, tmp_path):
    first, gate = start_daemon(), tmp_path / "gate"
    first.wait_until_ready()
    daemon.wait_until_ready()
    client = Client([first.endpoint, daemon.endpoint], patience=0.2)
    events = client.events(document("one", f"wait {gate}", "three"))
    seen = [next(events), next(events)]
    first.kill()
    gate.touch()
    seen += events
    assert [event.seq for event in seen] == [0, 1, 2, 3, 4]
    assert [event.page.index for event in seen if isinstance(event, PageRead)] == [0, 1, 2]


def test_a_page_that_failed_on_the_first_box_is_still_listed_by_the_second(
    daemon, start_daemon, tmp_path
):
    first, gate = start_daemon(worker={"page_seconds": 0.5}), tmp_path / "gate"
    first.wait_until_ready()
    client = Client([first.endpoint, daemon.endpoint], patience=0.2)
    events = client.events(document(f"wait {gate}", f"wait {gate}", f"wait {gate}"))
    assert [next(events).seq, next(events).page.status] == [0, "error"]
    first.kill()
    gate.touch()
    *pages, done = events
    assert done.failed_pages == [0, *(event.page.index for event in pages if event.page.error)]


def test_calls_past_what_a_process_has_sockets_for_wait_their_turn(daemon, monkeypatch):
    monkeypatch.setattr(asynchronous, "PARSES_AT_ONCE", 2)
    client, seqs = AsyncClient(daemon.endpoint, patience=60), []

    async def parse_all(page, deadline=None):
        watch = {"on_event": lambda event: seqs.append(event.seq), "deadline": deadline}
        calls = [client.parse(document(page), **watch) for _ in range(6)]
        return await asyncio.gather(*calls, return_exceptions=True)

    assert list(map(texts, asyncio.run(parse_all("sleep 0.05")))) == [["sleep 0.05"]] * 6
    assert max(itertools.accumulate(1 - seq for seq in seqs)) <= 2  # accepted, less done
    assert set(map(type, asyncio.run(parse_all("sleep 1", 0.1)))) == {DeadlineError}


def test_a_reply_that_is_not_understood_is_an_error_with_a_cause():
    with zmq.Context() as context, context.socket(zmq.ROUTER) as box, ThreadPoolExecutor() as pool:
        box.bind(endpoint := free_endpoint())
        call = pool.submit(Client(endpoint).status)
        box.send_multipart([box.recv_multipart()[0], b'{"event": "invented later"}'])
        with pytest.raises(ConfigurationError, match="newer than this client"):
            call.result(60)


def test_a_slow_page_is_waited_for_but_a_frozen_box_is_not(start_daemon, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    daemon = start_daemon()
    assert texts(daemon.client.parse(document("sleep 0.6"))) == ["sleep 0.6"]
    with ThreadPoolExecutor() as pool:
        call = pool.submit(Client(daemon.endpoint, patience=1).parse, document("sleep 1000"))
        until(lambda: daemon.client.status().queue.jobs)
        daemon.process.send_signal(signal.SIGSTOP)
        assert isinstance(call.exception(60), UnreachableError)


def test_the_client_imports_only_pyzmq_and_msgspec():
    code = (
        "import sys, zmq, msgspec; before = set(sys.modules); import appliance.client; "
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(loaded) <= {"appliance", "backends", "zmq", "msgspec"}

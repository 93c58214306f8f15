"""Supervision, fairness and the bounds of the queue."""

import asyncio
import os
import signal

import psutil
import pytest

from appliance.batch.local import local_reader
from appliance.client import AsyncClient, new_job_id
from appliance.configuration import Configuration, WorkerSettings, load_configuration
from appliance.options import Options
from appliance.service.daemon import serve
from appliance.service.errors import DeadlineError
from appliance.service.scheduler import Scheduler
from tests.support import stand_in
from tests.support.daemon_process import ROOT, free_endpoint, write_configuration
from tests.support.daemons import stand_in_settings, texts, until
from tests.support.stand_in import document


def test_a_crash_costs_one_page_and_not_its_neighbours(daemon):
    pages = ["sleep 0.2", "crash", "three", "four"]
    result = daemon.client.parse(document(*pages))
    assert texts(result) == ["sleep 0.2", "worker_crashed", "three", "four"]
    assert result.failed_pages == [1]


def test_a_page_that_crashes_once_is_read_the_second_time(daemon, tmp_path):
    page = f"crash-once {tmp_path / 'mark'}"
    assert texts(daemon.client.parse(document(page))) == [page]
    assert (tmp_path / "mark").exists()


def test_a_worker_that_loses_its_gpu_is_replaced(daemon, tmp_path):
    daemon.wait_until_ready()
    page, before = f"lose-gpu-once {tmp_path / 'mark'}", daemon.client.status().worker_pid
    assert texts(daemon.client.parse(document(page))) == [page]
    assert daemon.client.status().worker_pid != before
    assert "fallen off the bus" in daemon.log.read_text()


def test_a_hang_costs_one_page_while_other_clients_are_served(start_daemon, connect):
    daemon = start_daemon(worker={"page_seconds": 1})
    wire = connect(daemon)
    wire.ask("parse", new_job_id(), document("one", "sleep 1000", "three"))
    assert texts(daemon.client.parse(document("receipt"))) == ["receipt"]
    *pages, done = wire.rest()
    assert done["failed_pages"] == [1]
    assert pages[1]["page"]["error"]["code"] == "timed_out"


def test_a_frozen_worker_is_replaced(start_daemon):
    daemon = start_daemon(worker={"page_seconds": 1})
    daemon.wait_until_ready()
    os.kill(daemon.client.status().worker_pid, signal.SIGSTOP)
    assert texts(daemon.client.parse(document("one"))) == ["one"]


def test_a_worker_that_grows_is_recycled_with_no_page_lost(start_daemon):
    daemon, pages = start_daemon(worker={"memory_mb": 100}), ["grow 40"] * 6
    assert texts(daemon.client.parse(document(*pages))) == pages
    totals = daemon.client.status().totals
    assert totals.worker_recycles >= 1
    assert (totals.worker_faults, totals.pages) == (0, 6)


def test_a_worker_is_recycled_within_a_cgroups_memory(monkeypatch, tmp_path):
    monkeypatch.setattr("appliance.worker.supervisor.usable_memory", lambda: 100 << 20)
    configuration = Configuration(worker=WorkerSettings(pipeline=stand_in.NAME))
    (tmp_path / "file").write_bytes(document("grow 100"))

    async def read_twice():
        workers = set()
        async with local_reader(configuration, tmp_path) as reader:
            for _ in range(2):
                await reader.supervisor.count_pages(tmp_path / "file", Options())
                workers.add(reader.supervisor.worker.pid)
                await reader.read(tmp_path / "file", Options())
        return workers

    assert len(asyncio.run(read_twice())) == 2


def test_cancel_keeps_finished_pages_and_really_frees_the_worker(start_daemon, connect):
    daemon, job = start_daemon(), new_job_id()
    wire = connect(daemon)
    wire.ask("parse", job, document("one", "sleep 1000", "three", *["sleep 1000"] * 200))
    assert wire.receive()["event"] == "page"
    stuck = daemon.client.status().worker_pid
    daemon.client.cancel(job)
    ending = wire.receive()
    assert (ending["code"], ending["seq"]) == ("cancelled", 2)
    assert texts(daemon.client.parse(document("receipt"))) == ["receipt"]
    until(lambda: not psutil.pid_exists(stuck))
    assert daemon.client.status().queue.pages == 0
    assert wire.ask("resume", job, after=0)["page"]["index"] == 0


def test_a_deadline_ends_the_job_on_the_box(daemon, connect):
    wire = connect(daemon)
    wire.send("parse", new_job_id(), document(*["sleep 0.1"] * 200), deadline=0.3)
    assert wire.rest()[-1]["code"] == "deadline_exceeded"
    daemon.wait_until_ready()
    with pytest.raises(DeadlineError):
        daemon.client.parse(document(*["sleep 0.1"] * 200), deadline=0.3)
    until(lambda: daemon.client.status().queue.jobs == 0)


def test_the_worker_does_not_outlive_a_killed_daemon(start_daemon, connect):
    daemon = start_daemon()
    connect(daemon).ask("parse", new_job_id(), document("sleep 1000"))
    worker = psutil.Process(daemon.client.status().worker_pid)
    daemon.kill()
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_receipt_does_not_wait_for_any_page_of_a_long_job(daemon, connect, tmp_path):
    wire, gate = connect(daemon), tmp_path / "gate"
    wire.ask("parse", new_job_id(), document(*[f"wait {gate}"] * 200))
    assert texts(daemon.client.parse(document("receipt"))) == ["receipt"]
    assert daemon.client.status().queue.pages == 200
    gate.touch()
    assert len(wire.rest()) == 201


def test_clients_share_turns_equally_however_many_jobs_each_has():
    served = []

    async def job(scheduler, client, name):
        for _ in range(20):
            turn = await scheduler.acquire(client, name, 20)
            served.append(name)
            asyncio.get_running_loop().call_later(0.001, scheduler.release, turn)

    async def compete():
        scheduler, names = Scheduler(2), ["a1", "a2", "a3", "a4", "b1", "c1"]
        await asyncio.gather(*(job(scheduler, name[0], name) for name in names))

    asyncio.run(compete())
    early = served[:36]
    assert min(early.count("b1"), early.count("c1")) >= 10
    assert all(early.count(f"a{n}") >= 2 for n in range(1, 5))


def test_a_full_queue_says_when_to_retry_and_leaves_room_for_others(
    start_daemon, connect, tmp_path
):
    daemon, gate = (
        start_daemon(endpoint=f"ipc://{tmp_path}/s", queue={"max_queue_mb": 1}),
        tmp_path / "g",
    )
    wire, large = connect(daemon), document(f"wait {gate} " + "x" * 400_000)
    assert wire.ask("parse", new_job_id(), large)["event"] == "accepted"
    refusal = wire.ask("parse", new_job_id(), large)
    assert (refusal["code"], refusal["retry"]) == ("busy", True)
    assert 0 < refusal["retry_after"] <= 30
    assert texts(daemon.client.parse(document("receipt"))) == ["receipt"]
    gate.touch()
    assert daemon.client.parse(large).pages[0].status == "ok"


def test_a_client_that_stops_reading_loses_nothing_and_slows_nobody(start_daemon, connect):
    daemon = start_daemon()
    wire = connect(daemon, rcvhwm=1, rcvbuf=65536)
    wire.send("parse", new_job_id(), document(*["x" * 120_000] * 80))
    until(lambda: daemon.client.status().totals.jobs == 1)
    assert texts(daemon.client.parse(document("receipt"))) == ["receipt"]
    assert [event["seq"] for event in wire.rest()] == list(range(82))


def test_a_result_that_no_client_could_decode_costs_only_its_page(daemon):
    assert texts(daemon.client.parse(document("one", "nan"))) == ["one", "internal"]


def test_an_idle_job_does_not_collect_the_connections_that_came_and_went(tmp_path, monkeypatch):
    async def come_and_go():
        configuration = load_configuration(write_configuration(tmp_path / "c", stand_in_settings()))
        monkeypatch.setenv("PYTHONPATH", str(ROOT))
        configuration.paths.state, configuration.server.bind = str(tmp_path), [free_endpoint()]
        daemon = asyncio.create_task(serve(configuration))
        client = AsyncClient(configuration.server.bind, patience=60)
        stack = await client.open_stack()
        for _ in range(30):
            await anext(events := stack.events())
            await events.aclose()
        await client.status()
        tasks = len(asyncio.all_tasks())
        daemon.cancel()
        await daemon
        return tasks

    assert asyncio.run(come_and_go()) < 15


def test_a_receipt_does_not_wait_for_another_program_on_the_same_machine(daemon, connect, tmp_path):
    wire, gate = connect(daemon, routing_id=b"night-backlog/1"), tmp_path / "gate"
    for _ in range(5):
        wire.ask("parse", new_job_id(), document(f"wait {gate}"))
    assert texts(daemon.client.parse(document("receipt"), deadline=60)) == ["receipt"]
    gate.touch()
    until(lambda: not daemon.client.status().queue.jobs)


@pytest.mark.release
def test_the_results_of_a_client_that_stops_reading_wait_on_disk(start_daemon, connect):
    daemon, jobs = start_daemon(), 60
    daemon.wait_until_ready()
    server = psutil.Process(daemon.process.pid)
    wire, before = connect(daemon, rcvhwm=1, rcvbuf=65536), server.memory_info().rss
    for _ in range(jobs):
        wire.send("parse", new_job_id(), document("words 20000"))  # 1.2 MB of result
    until(lambda: daemon.client.status().totals.jobs == jobs)
    assert server.memory_info().rss - before < 45 << 20
    assert sum(wire.receive()["event"] == "page" for _ in range(3 * jobs)) == jobs

"""A page that somebody waits for uses the models first, and starves nobody."""

import asyncio
from concurrent.futures import ThreadPoolExecutor, wait

from appliance.service.scheduler import Scheduler
from appliance.stages import stage, take_stage_seconds
from appliance.worker import priority
from appliance.worker.priority import Priority

INPUTS = [{"x": number} for number in range(3)]


def read(order, urgent):
    with order.page(urgent):
        return list(order.give_way(INPUTS))


def test_only_an_urgent_page_runs_beside_another(monkeypatch):
    monkeypatch.setattr(priority, "GIVE_WAY_SECONDS", 60)
    order = Priority()
    with ThreadPoolExecutor() as pool:
        with order.page(True):
            ordinary = pool.submit(read, order, False)
            assert pool.submit(read, order, True).result(30) == INPUTS
            assert not wait([ordinary], 0.05).done
        assert ordinary.result(30) == INPUTS


def test_a_page_gives_way_only_for_so_long(monkeypatch):
    monkeypatch.setattr(priority, "GIVE_WAY_SECONDS", 0.01)
    order = Priority()
    with ThreadPoolExecutor() as pool, order.page(True):
        assert pool.submit(read, order, False).result(30) == INPUTS


def test_a_short_job_is_urgent_unless_it_is_one_of_many():
    async def urgency(*jobs):
        scheduler = Scheduler(len(jobs))
        return [(await scheduler.acquire(name[0], name, pages)).urgent for name, pages in jobs]

    found = asyncio.run(urgency(("a1", 5), ("a2", 4), ("a3", 1), ("b1", 1)))
    assert found == [False, True, False, True]


def test_a_stage_inside_another_is_not_counted_twice(monkeypatch):
    take_stage_seconds()
    with monkeypatch.context() as patched:
        patched.setattr("time.perf_counter", iter([0, 1, 3, 4, 8, 10]).__next__)
        with stage("page"):
            for _ in range(2):
                with stage("read"):
                    pass
    assert take_stage_seconds() == {"page": 4, "read": 6}

"""A page that somebody waits for uses the models first, and starves nobody."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from appliance.stages import stage, take_stage_seconds
from appliance.worker import priority
from appliance.worker.priority import Priority
from tests.support.daemons import texts
from tests.support.stand_in import document

INPUTS = [{"x": number} for number in range(3)]


class Echo:
    def __init__(self):
        self.batches, self.entered, self.open = [], threading.Event(), threading.Event()
        self.open.set()

    def run(self, inputs):
        self.entered.set()
        self.open.wait(60)
        self.batches.append(list(inputs))
        return self.batches[-1]


def read(order, graph, urgent):
    with order.page(urgent):
        return order.run(graph, INPUTS)


@pytest.fixture
def receipt_in_a_model():
    order, graph = Priority(), Echo()
    graph.open.clear()
    with ThreadPoolExecutor() as pool:
        pool.submit(read, order, graph, True)
        graph.entered.wait(60)
        yield order, graph.open, pool
        graph.open.set()


def test_inputs_go_together_unless_an_urgent_page_is_open():
    order, graph = Priority(), Echo()
    assert read(order, graph, False) == INPUTS
    with order.page(True), ThreadPoolExecutor() as pool:
        assert pool.submit(read, order, graph, False).result() == INPUTS
    assert list(map(len, graph.batches)) == [3, 1, 1, 1]


def test_only_an_urgent_page_runs_beside_another(receipt_in_a_model, monkeypatch):
    monkeypatch.setattr(priority, "GIVE_WAY_SECONDS", 60)
    order, finish, pool = receipt_in_a_model
    ordinary = pool.submit(read, order, Echo(), False)
    assert read(order, Echo(), True) == INPUTS
    assert not wait([ordinary], 0.05).done
    finish.set()
    assert ordinary.result(30) == INPUTS


def test_a_page_gives_way_only_for_so_long(receipt_in_a_model, monkeypatch):
    monkeypatch.setattr(priority, "GIVE_WAY_SECONDS", 0.01)
    order, _, pool = receipt_in_a_model
    assert pool.submit(read, order, Echo(), False).result(30) == INPUTS


def test_a_short_file_is_urgent_unless_it_is_one_of_many(daemon, tmp_path):
    assert texts(daemon.client.parse(document("urgency"))) == ["urgent"]
    assert set(texts(daemon.client.parse(document(*["urgency"] * 5)))) == {"ordinary"}
    stack, gate = daemon.client.open_stack(), tmp_path / "gate"
    for page in (f"wait {gate}", f"wait {gate}", *["urgency"] * 4):
        stack.append(document(page))
    gate.touch()
    assert texts(stack.result())[2] == "ordinary"


def test_a_stage_inside_another_is_not_counted_twice(monkeypatch):
    take_stage_seconds()
    with monkeypatch.context() as patched:
        patched.setattr("time.perf_counter", iter([0, 1, 3, 4, 8, 10]).__next__)
        with stage("page"):
            for _ in range(2):
                with stage("read"):
                    pass
    assert take_stage_seconds() == {"page": 4, "read": 6}

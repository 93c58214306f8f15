"""The wire, as docs/protocol.md gives it."""

import json

import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from appliance.client import new_job_id
from appliance.protocol import messages
from appliance.service.errors import BadRequestError
from tests.support.stand_in import document

ID = "0123456789abcdef"


def test_a_dealer_gets_numbered_events_in_page_order(daemon, connect):
    wire, job = connect(daemon), new_job_id()
    wire.send(
        "parse", job, document("sleep 0.1", "flag", "three"), options={"fields": "first_page"}
    )
    events = wire.rest()
    assert [event["event"] for event in events] == ["accepted", "page", "page", "page", "done"]
    assert [(e["v"], e["id"], e["seq"]) for e in events] == [(1, job, seq) for seq in range(5)]
    assert events[0]["pages"] == 3
    assert [event["page"]["index"] for event in events[1:4]] == [0, 1, 2]
    assert events[4]["flagged_pages"] == [1]
    assert events[4]["fields"]["first_page"]["value"] == "sleep 0.1"


@pytest.mark.parametrize("options", [{}, {"req_correlate": True, "req_relaxed": True}])
def test_a_req_socket_gets_the_whole_document_in_one_reply(daemon, connect, options):
    wire, job = connect(daemon, zmq.REQ, **options), new_job_id()
    reply = wire.ask("parse", job, document("one", "two"))
    assert (reply["event"], reply["schema"], reply["failed_pages"]) == ("done", 1, [])
    assert [page["blocks"][0]["text"] for page in reply["pages"]] == ["one", "two"]
    assert wire.ask("resume", job) == reply
    assert wire.ask("parse", new_job_id(), b"")["code"] == "not_a_document"
    assert wire.ask("ack", job, b"", options={})["event"] == "ok"


def test_a_dealer_that_sends_a_delimiter_gets_it_back_with_the_stream(daemon, connect):
    wire = connect(daemon)
    header = json.dumps({"v": 1, "op": "parse", "id": new_job_id()}).encode()
    wire.socket.send_multipart([b"", header, document("one")])
    delimiter, reply = wire.socket.recv_multipart()
    assert (delimiter, json.loads(reply)["event"]) == (b"", "accepted")
    assert [event["event"] for event in wire.rest()] == ["page", "done"]


def header(**keys):
    return json.dumps({"v": 1, "op": "parse", "id": ID} | keys).encode()


@pytest.mark.parametrize(
    ("frames", "code", "cause"),
    [
        ([b"\xff\x00"], "bad_request", "not a JSON object"),
        ([b""], "bad_request", "not a JSON object"),
        ([b"[1]"], "bad_request", "not a JSON object"),
        ([b'{"v":' + b"[" * 100_000], "bad_request", "not a JSON object"),
        ([b" " * (2 << 20)], "bad_request", "bytes at most"),
        ([header(v=2), b"x"], "bad_request", "`v` must be 1"),
        ([header(op="print")], "bad_request", "unknown `op` 'print'"),
        ([header(id="short"), b"x"], "bad_request", "16 random characters"),
        ([header(id="x" * 200), b"x"], "bad_request", "$.id"),
        ([header(colour=1), b"x"], "bad_request", "`colour`"),
        ([header()], "bad_request", "the file's bytes"),
        ([header(), b"x", b"y"], "bad_request", "got 2"),
        ([header(options={"engin": "fast"}), b"x"], "bad_options", "did you mean `engine`"),
        ([header(options={"rotation": 45}), b"x"], "bad_options", "0, 90, 180, 270"),
        ([header(options={"fields": "nope"}), document("a")], "bad_options", "nope"),
        ([header(op="open", options={"fields": "nope"})], "bad_options", "nope"),
        ([header(), b""], "not_a_document", "not a document"),
        ([header(op="resume")], "unknown_job", "no job with this id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_its_cause(daemon, connect, frames, code, cause):
    wire = connect(daemon)
    wire.socket.send_multipart(frames)
    reply = wire.receive()
    assert (reply["event"], reply["code"], reply["retry"]) == ("error", code, False)
    assert cause in reply["message"]
    assert wire.ask("status", None)["status"]["queue"]["jobs"] == 0


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)
option_names = st.sampled_from(["engine", "as", "fields", "password", "rotation"]) | st.text()
headers = st.binary() | st.fixed_dictionaries(
    {"v": st.just(1), "op": st.sampled_from(messages.OPS), "id": st.just(ID) | json_values},
    optional={"options": st.dictionaries(option_names, json_values, max_size=2)},
).flatmap(
    lambda keys: st.dictionaries(
        st.sampled_from(["v", "op", "after", "sheet", "sheets", "deadline"]),
        json_values,
        max_size=1,
    ).map(lambda more: json.dumps(keys | more).encode())
)


@given(headers, st.integers(0, 200), st.binary(max_size=2))
def test_the_request_parser_raises_only_its_own_error(whole, cut, noise):
    for text in (whole, whole[:cut] + noise + whole[cut + 1 :]):
        try:
            assert messages.decode_request(text).v == 1
        except BadRequestError as error:
            assert messages.address(messages.id_in(text), None, messages.error_body(error))


def test_every_fuzzed_request_gets_a_reply(start_daemon, connect):
    daemon = start_daemon()

    @given(headers, st.lists(st.binary(max_size=8), max_size=2))
    def ask(first, rest):
        wire = connect(daemon)
        wire.socket.send_multipart([first, *rest])
        if b'"resume"' not in first:  # a stream that has nothing new stays silent
            assert wire.receive()["event"] in ("accepted", "ok", "status", "error")
        wire.socket.close(0)

    ask()
    assert daemon.client.parse(document("alive")).pages[0].status == "ok"
    assert "Traceback" not in daemon.log.read_text()


def test_status_counts_work_and_lists_no_id(start_daemon, connect):
    daemon, job = start_daemon(), new_job_id()
    wire = connect(daemon)
    wire.send("parse", job, document("one", "flag", "raise"))
    wire.rest()
    reply = wire.ask("status", "mine")
    status = reply["status"]
    assert job not in json.dumps(reply)
    assert [status["totals"][key] for key in ("pages", "flagged_pages", "failed_pages")] == [
        3,
        1,
        1,
    ]
    assert status["last_error"]["code"] == "internal"
    assert status["page_seconds"]["p50"] <= status["page_seconds"]["p99"]

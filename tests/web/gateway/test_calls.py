"""The API, against a daemon with the stand-in pipeline."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema
import pytest

from appliance.client import new_job_id
from appliance.protocol.messages import Approve, ListHeld
from appliance.protocol.review import Edits
from tests.support.daemons import until
from tests.support.stand_in import document


def texts(response):
    return [page["blocks"][0]["text"] for page in response.raise_for_status().json()["pages"]]


def events_in(response):
    frames = response.raise_for_status().text.strip().split("\n\n")
    return [dict(line.split(": ", 1) for line in frame.split("\n")) for frame in frames]


def refusal(response):
    return response.status_code, response.json()["code"]


@pytest.mark.parametrize(
    "how",
    [
        ["--data-binary", "@a", "--url-query", "fields=first_page"],
        ["-T", "-", "-X", "POST", "--url-query", "fields=first_page"],  # of unknown length
        ["-F", "file=@a", "-F", "fields=first_page", "-F", "locale="],
    ],
)
def test_curl_gets_a_result(http, tmp_path, how):
    (tmp_path / "a").write_bytes(content := document("合同", "x" * 300_000))
    command = ["curl", "--noproxy", "*", "--fail", *how, f"{http.base_url}/v1/parse"]
    output = subprocess.run(command, cwd=tmp_path, input=content, capture_output=True, check=True)
    result = json.loads(output.stdout)
    assert (result["fields"]["first_page"]["value"], len(result["pages"])) == ("合同", 2)


def test_a_result_comes_in_any_format_and_is_then_erased(http):
    response = http.post("/v1/parse?format=md", content=document("flag *a*"))
    assert r"flag \*a\*" in response.text and response.headers["pagebox-verdict"] == "review"
    assert response.headers["content-type"] == "text/markdown; charset=utf-8"
    until(lambda: http.get(f"/v1/jobs/{response.headers['pagebox-job']}").status_code == 404)


@pytest.mark.parametrize(
    ("query", "content", "expected"),
    [
        ("", b"junk", (415, "not_a_document")),
        ("", b"", (415, "not_a_document")),
        ("", b"LOCKED\na", (422, "password_needed")),
        ("feilds=invoice", document("a"), (400, "bad_options")),
        ("fields=none", document("a"), (400, "bad_options")),
        ("split", document("a"), (400, "bad_options")),
        ("format=docx", document("a"), (400, "bad_options")),
        ("rotation=90&rotation=180", document("a"), (400, "bad_options")),
        ("deadline=0.2", document("sleep 1"), (504, "deadline_exceeded")),
    ],
)
def test_errors_keep_their_codes(http, query, content, expected):
    assert refusal(http.post(f"/v1/parse?{query}", content=content)) == expected


def test_wrong_forms_and_addresses_are_explained(http):
    assert refusal(http.post("/v1/parse", files={"scan": b"x"})) == (400, "bad_request")
    assert refusal(http.post("/v1/parse", files=[("file", b"x")] * 2)) == (400, "bad_request")
    assert refusal(http.get("/v1/parse")) == (405, "bad_request")
    assert refusal(http.get("/v1/jobs/short")) == (400, "bad_request")
    assert texts(http.post("/v1/parse?password=%C3%BC&rotation=90", content=b"LOCKED\na")) == ["a"]


def test_a_job_streams_resumes_and_stays_until_it_is_deleted(http, tmp_path):
    content, job = document("one", f"wait {tmp_path}/go"), f"/v1/jobs/{new_job_id()}"
    for _ in range(2):
        started = http.put(job, content=content)
        assert (started.status_code, started.headers["location"]) == (202, job)
    assert refusal(http.put(job, content=document("other"))) == (409, "conflict")
    with http.stream("GET", f"{job}/events") as stream:
        assert "event: page" in stream.iter_lines()  # while the second page is still being read
    (tmp_path / "go").touch()
    rest = events_in(http.get(f"{job}/events", headers={"Last-Event-ID": "1"}))
    assert [(event["id"], event["event"]) for event in rest] == [("2", "page"), ("3", "done")]
    assert json.loads(rest[0]["data"])["id"] == started.json()["id"]
    assert texts(http.get(job))[0] == "one"
    assert refusal(http.get(f"{job}?format=pdf")) == (400, "bad_options")
    assert http.delete(job).status_code == 204
    assert refusal(http.get(f"{job}/events")) == (404, "unknown_job")


def test_a_cancelled_job_ends_its_stream_with_the_error(http):
    job = http.post("/v1/jobs", content=document(*["sleep 0.2"] * 500)).headers["location"]
    assert http.post(f"{job}/cancel").status_code == 204
    last = events_in(http.get(f"{job}/events"))[-1]
    assert (last["event"], json.loads(last["data"])["code"]) == ("error", "cancelled")
    assert refusal(http.get(job)) == (409, "cancelled")


def test_a_caller_that_hangs_up_leaves_no_job(http, daemon):
    with pytest.raises(httpx2.ReadTimeout):
        http.post("/v1/parse", content=document(*["sleep 0.2"] * 2000), timeout=1)
    until(lambda: daemon.client.status().queue.jobs == 0)


def test_a_hundred_callers_each_get_their_own_result(http):
    def call(number):
        return texts(http.post("/v1/parse", content=document(f"caller {number}")))

    with ThreadPoolExecutor(100) as callers:
        assert list(callers.map(call, range(100))) == [[f"caller {n}"] for n in range(100)]


def test_the_description_fits_what_is_served(http):
    description = http.get("/openapi.json").json()
    operation = description["paths"]["/v1/parse"]["post"]
    assert {"fields", "format", "as"} <= {own["name"] for own in operation["parameters"]}
    for status, content in (("200", document("a")), ("default", b"junk")):
        schema = operation["responses"][status]["content"]["application/json"]["schema"]
        jsonschema.validate(http.post("/v1/parse", content=content).json(), description | schema)


def test_limits_corrections_and_a_box_that_goes_away(start_daemon, start_gateway, tmp_path):
    daemon = start_daemon(queue={"max_jobs": 2, "max_queue_mb": 0.1}, review={"enabled": True})
    daemon.wait_until_ready()
    url = start_gateway(daemon, "--wait", 0).url
    with httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
        assert http.get("/healthz").json() == {"state": "ready"}
        for content in (b"x" * 200_000, iter([b"x" * 50_000] * 4)):
            assert refusal(http.post("/v1/parse", content=content)) == (413, "too_large")

        job = http.post("/v1/parse", content=document("flag 7O0")).headers["pagebox-job"]
        (held,) = daemon.client.request(ListHeld(1)).held
        daemon.client.request(Approve(1, held.ticket, Edits(blocks={0: "700"})))
        assert texts(http.get(f"/v1/jobs/{job}/corrections")) == ["700"]

        http.post("/v1/jobs", content=document(f"wait {tmp_path}/never")).raise_for_status()
        busy = http.post("/v1/parse", content=document("a"))
        assert (refusal(busy), int(busy.headers["retry-after"]) > 0) == ((503, "busy"), True)
        metrics = http.get("/metrics").text.splitlines()
        assert {"pagebox_queue_jobs 1", "pagebox_gateway_upload_bytes 0"} <= set(metrics)
        assert 'pagebox_gateway_responses_total{status="413"} 2' in metrics

        daemon.kill()
        away = http.post("/v1/parse", content=document("a"))
        assert (refusal(away), "retry-after" in away.headers) == ((503, "unreachable"), True)
        assert http.get("/healthz").status_code == 503
        assert "pagebox_ready 0" in http.get("/metrics").text

"""Every call of the client that the released manual shows, to a box with the site's pipeline."""

import asyncio
import sys
from pathlib import Path

from appliance.client import (
    Accepted,
    AsyncClient,
    Box,
    Client,
    Done,
    Options,
    PageboxError,
    PageRead,
    new_job_id,
)
from appliance.errors import NotADocumentError
from appliance.service.errors import UnknownJobError

endpoint, folder = sys.argv[1], Path(sys.argv[2])
box = Box(endpoint, str(folder / "kiosk.key"))
client = Client([box], patience=60)


def texts(document):
    return [page.error.code if page.error else page.blocks[0].text for page in document.pages]


def refusal(call):
    try:
        call()
    except PageboxError as error:
        return error
    raise AssertionError("the call was not refused")


def parse():
    (scan := folder / "scan.txt").write_text("one\nfail\nflag three")
    document = client.parse(scan, Options(fields="title"), deadline=120)
    assert texts(document) == ["one", "damaged_file", "flag three"]
    assert document.failed_pages == [1] and 2 in document.flagged_pages
    assert (document.fields["title"].value, document.fields["title"].status) == ("one", "ok")
    assert texts(client.parse(b"locked", {"password": "secret", "formulas": "off"})) == ["locked"]


def stream_and_resume():
    events = list(client.events(b"one\ntwo"))
    assert [type(event) for event in events] == [Accepted, PageRead, PageRead, Done]
    job_id = new_job_id()
    for event in client.events(b"one\ntwo", job_id=job_id):
        assert event.pages == 2
        break
    assert [event.seq for event in client.resume(job_id, after=0)] == [1, 2, 3]
    assert isinstance(refusal(lambda: list(client.resume(job_id))), UnknownJobError)


def feed_a_stack():
    stack = client.open_stack(Options(fields="title"))
    stack.append(b"one")
    assert isinstance(refusal(lambda: stack.append(b"not a scan")), NotADocumentError)
    again = client.open_stack(job_id=stack.job_id, sheets=stack.sheets)
    again.append(b"two")
    assert texts(again.result()) == ["one", "two"]
    stack = client.open_stack()
    stack.append(b"one")
    stack.close()
    assert [type(event) for event in stack.events()] == [Accepted, PageRead, Done]


def cancel():
    client.open_stack().cancel()
    job_id = client.open_stack().job_id
    client.cancel(job_id)
    assert refusal(lambda: list(client.resume(job_id))).code == "cancelled"
    late = client.open_stack(deadline=0.5)
    assert refusal(lambda: list(late.events())).code == "deadline_exceeded"


def fetch_corrections():
    document = client.parse(b"clean\nflag", job_id=(job_id := new_job_id()))
    corrections = client.corrections(job_id)
    assert corrections.waiting == corrections.apply(document).flagged_pages == [1]


async def gather():
    client = AsyncClient(box, patience=60)
    documents = await asyncio.gather(client.parse(b"one"), client.parse(b"two"))
    assert list(map(texts, documents)) == [["one"], ["two"]]


parse()
stream_and_resume()
feed_a_stack()
cancel()
fetch_corrections()
asyncio.run(gather())
assert client.status().state == "ready"

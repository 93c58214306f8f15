"""Clerks at the station, in real browsers."""

import io
import subprocess
import sys
from pathlib import Path

import pytest

from appliance import render
from appliance.client import Client, Options, new_job_id
from appliance.document import Checkbox, Document, VerdictReason
from appliance.protocol import messages
from appliance.protocol.keys import Keyring
from appliance.tables.joining import join_tables
from tests.support import drawn_pages
from tests.support.daemon_process import DaemonProcess
from tests.support.daemons import namespaces, texts, until
from tests.support.drawn_pages import as_file, field_on, invoice, line, note, page, stack, table
from tests.support.stations import review_site, wait_for_doubt

SETTINGS = {"worker": {"pipeline": drawn_pages.NAME}, "review": {"enabled": True}}
DONE = "Nothing is left to check"


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with DaemonProcess(tmp_path_factory.mktemp("box"), SETTINGS) as daemon:
        daemon.wait_until_ready()
        with review_site(daemon.endpoint) as daemon.url:
            yield daemon


@pytest.fixture
def send(box):
    """Sends a document, and gives a function that fetches it with its corrections."""
    client = Client(box.endpoint, name="kiosk-7", patience=60)

    def sent(document):
        options = Options(fields=document.kind, split=bool(document.documents))
        parsed = client.parse(as_file(document), options, job_id=(job := new_job_id()))
        return lambda: client.corrections(job).apply(parsed)

    yield sent
    for entry in client.request(messages.ListQueue(1, clerk="tidy")).queue:
        held = client.request(messages.Take(1, entry.ticket, True, clerk="tidy")).document
        client.request(messages.Decide(1, entry.ticket, held.draft, rejection="", clerk="tidy"))


def enter(window, label, text=None):
    wait_for_doubt(window, label)
    window.type(text or "")
    window.press("Enter")


def values(document):
    return {name: field.value for name, field in document.fields.items()}


def written(document, format):
    render.write(document, format, out := io.BytesIO(), Path("a.pdf"))
    return out.getvalue().decode()


def test_one_key_for_each_doubt_and_one_for_the_document(box, send, open_window, find_faults):
    first, second = send(invoice()), send(note("<img src=x> 合同 1O0? and 2O0?"))
    window = open_window(box.url)
    wait_for_doubt(window, "Total", "96.00")
    window.see("2 waiting")
    window.see("kiosk-7 at 127.0.0.1")
    assert window.run("$('.crop img').naturalWidth") == drawn_pages.SIZE[0]
    assert find_faults(window) == []
    window.press("Enter", "ArrowDown", "Enter")
    window.type("Northgate")
    window.press("Enter", "Enter")
    wait_for_doubt(window, "Text", "<img src=x> 合同 1O0? and 2O0?")
    window.see("1 waiting")
    window.type("100")
    window.press("Enter")
    window.type("200")
    window.press("Enter", "Enter")
    window.see("Nothing is waiting")
    assert (first().verdict, second().verdict) == ("accepted", "accepted")
    assert values(first()).items() >= {"date": "2025-03-04", "seller": "Northgate"}.items()
    assert texts(second()) == ["<img src=x> 合同 100 and 200"]
    fetched = window.run("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(address.startswith(box.url) for address in fetched)


def test_two_clerks_get_a_document_each_and_neither_overwrites(box, send, open_window):
    first, _ = send(note("first?")), send(note("second?"))
    anna = open_window(box.url)
    wait_for_doubt(anna, "Text", "first?")
    ben = open_window(box.url)
    wait_for_doubt(ben, "Text", "second?")
    anna.type("by Anna")
    anna.see("saved")
    ben.click("#count")
    ben.click("dialog button", "Take over")
    wait_for_doubt(ben, "Text", "by Anna")
    anna.see("Your last document was closed")
    wait_for_doubt(anna, "Text", "second?")
    ben.press("Enter", "Enter")
    assert texts(until(lambda: first().verdict == "accepted" and first())) == ["by Anna"]


def test_typing_outlasts_a_reload_a_skip_and_a_restart(box, send, open_window):
    send(invoice()), send(note("other?"))
    with review_site(box.endpoint) as url:
        window = open_window(url)
        wait_for_doubt(window, "Total")
        window.type("97,")
        window.see("saved")
        window.reload()
        wait_for_doubt(window, "Total", "97,")
        window.type("98.0")
        window.press("Alt+s")
        wait_for_doubt(window, "Text", "other?")
        window.press("Alt+b")
        wait_for_doubt(window, "Total", "98.0")
    window.type("99")
    window.see("Your last changes are not saved")
    window = open_window(box.url)
    wait_for_doubt(window, "Total", "98.0")


def test_a_second_control_enter_approves_nothing(box, send, open_window):
    first, second = send(note("first?")), send(note("second?"))
    window = open_window(box.url)
    enter(window, "Text")
    window.press("Control+Enter", "Control+Enter")
    window.wait("$('#value')?.value === 'second?' && station.sitting.hasBeenSeen")
    window.press("Control+Enter", "Control+Enter", "Control+Enter")
    window.see("1 doubt not yet looked at")
    window.press("Enter")
    window.wait("!$('dialog')")
    assert (first().verdict, second().verdict) == ("accepted", "review")


def test_a_joined_table_and_a_checkbox_are_corrected_everywhere(box, send, open_window):
    head = ["Item", "Amount"]
    ticks = line("☐ Yes ☑ No", 5)
    ticks.checkboxes = [Checkbox(ticks.bbox, False, "Yes"), Checkbox(ticks.bbox, True, "No")]
    pages = [
        page(0, table([head, ["Paper", "12.50"]], 16)),
        page(1, table([head, ["Ink", "3.0O"]], 0, ["3.0O"]), ticks, review=["doubtful_number"]),
    ]
    fetch = send(Document(pages=pages, flagged_pages=[1], tables=join_tables(pages)))
    window = open_window(box.url)
    wait_for_doubt(window, "Row 2, column 2", "3.0O")
    window.type("3.00")
    window.click("button", "Add row below")
    enter(window, "Row 3, column 1", "Glue")
    enter(window, "Row 3, column 2")
    enter(window, "Row 2, column 2")
    window.click("article.text")
    window.click(".editor button", "☐ Yes")
    window.press("Enter")
    enter(window, DONE)
    window.see("Nothing is waiting")
    corrected = fetch()
    for format in ("md", "csv", "txt", "hocr"):
        assert "3.0O" not in (text := written(corrected, format)) and "Glue" in text
    joined = [cell.text for cell in corrected.tables[0].cells]
    assert joined == [*head, "Paper", "12.50", "Ink", "3.00", "Glue", ""]
    assert [box.checked for box in corrected.pages[1].blocks[1].checkboxes] == [True, True]


def test_a_new_total_leads_to_its_text_and_its_sum(box, send, open_window):
    fetch = send(invoice())
    window = open_window(box.url)
    enter(window, "Total", "98.00")
    enter(window, "Date")
    enter(window, "Seller", "Northgate")
    wait_for_doubt(window, "Text", "Total 96.00")
    window.press("ArrowDown", "Enter")
    wait_for_doubt(window, "Total", "98.00")
    window.see("does not follow from subtotal 80.00, tax 16.00", "#why")
    window.click("summary")
    window.click("details button", "shipping")
    enter(window, "Shipping", "2.00")
    window.click("button", "Add line item")
    enter(window, "Item 2: description", "Advice")
    window.press(*["Enter"] * 4)
    enter(window, DONE)
    window.see("Nothing is waiting")
    corrected = fetch()
    assert (corrected.verdict, corrected.pages[0].blocks[-1].text) == ("accepted", "Total 98.00")
    assert values(corrected).items() >= {"total": "98.00", "shipping": "2.00"}.items()
    assert corrected.line_items[1]["description"].value == "Advice"


def test_a_field_on_an_unflagged_page_is_shown_with_its_crop(box, send, open_window):
    pages = [page(0, line("Total 5.00", 0)), page(1, line("Due 03/04/2025", 0))]
    days = {"value": None, "candidates": ["2025-04-03", "2025-03-04"]}
    fields = {"due_date": field_on(pages[1], "03/04/2025", "date", "ambiguous", **days)}
    held = {"verdict": "review", "reasons": [VerdictReason("credit_note", "a credit?", 0)]}
    fetch = send(Document(pages=pages, fields=fields, kind="invoice", flagged_pages=[0], **held))
    window = open_window(box.url)
    enter(window, "Page 1")
    wait_for_doubt(window, "Due date", "2025-04-03")
    window.wait("$('.crop img')?.alt === 'Page 2'")
    window.press("Enter", "Enter")
    window.see("Nothing is waiting")
    assert (fetch().verdict, values(fetch())) == ("accepted", {"due_date": "2025-04-03"})


def test_an_unreadable_page_holds_up_no_other(box, send, open_window):
    for text, spoilt in (("damaged?", "0.json"), ("unpictured?", "0.jpg")):
        earlier = set(box.state.glob("review/*"))
        send(note(text))
        (folder,) = set(box.state.glob("review/*")) - earlier
        (folder / spoilt).write_text("{")
    send(note("sound?"))
    window = open_window(box.url)
    window.see("could not be opened")
    window.see("There is no picture of page 1")
    window.press("Alt+s")
    wait_for_doubt(window, "Text", "sound?")


def test_a_clerk_rejects_goes_back_and_turns_a_page(box, send, open_window):
    first, second = send(note("first?")), send(note("pu edis?"))
    window = open_window(box.url)
    wait_for_doubt(window, "Text", "first?")
    window.press("Alt+r")
    window.see("Reject for rescanning")
    window.type("torn")
    window.press("Enter")
    wait_for_doubt(window, "Text", "pu edis?")
    assert (first().verdict, first().flagged_pages) == ("rescan", [0])
    assert "a person rejected it: torn" in [reason.message for reason in first().reasons]
    window.press("Alt+b")
    wait_for_doubt(window, "Text", "first?")
    assert window.run("$('.crop img').naturalWidth")
    window.type("legible")
    window.press("Enter", "Enter")
    wait_for_doubt(window, "Text", "pu edis?")
    assert (first().verdict, texts(first())) == ("accepted", ["legible"])
    window.press("Alt+t", "Alt+t")
    window.click("button", "Read it this way up")
    enter(window, "Page 1")
    enter(window, DONE)
    window.see("Nothing is waiting")
    assert (second().verdict, texts(second())) == ("accepted", ["turned 180 at 800x1000"])


def test_a_cut_is_moved(box, send, open_window, find_faults):
    fetch = send(stack([0], [1, 2], [3], unsure=1))
    window = open_window(box.url)
    wait_for_doubt(window, "Page 2")
    for cut, heading in ((3, "page 2"), (2, "pages 1–2")):
        window.click("button", "Cuts and kind")
        assert cut == 2 or find_faults(window) == []
        window.click(f'[aria-label$="at page {cut}"]')
        window.wait(f"!$('dialog') && $('.card header .chip').innerText === '{heading}'")
    for label in ("Page 1", "Page 3"):
        enter(window, label)
        enter(window, DONE)
    window.see("Nothing is waiting")
    corrected = fetch()
    assert (corrected.verdict, corrected.flagged_pages) == ("accepted", [])
    assert [(one.pages, one.fields["number"].value) for one in corrected.documents[:2]] == [
        ([0, 1], "from [0, 1]"),
        ([2], "from [2]"),
    ]


# The box has a network of its own, and the clerk's machine a second one, with a cable between.
TWO_MACHINES = """
ip link set lo up
unshare --net sleep 600 & clerk=$!
until [ "$(readlink /proc/$clerk/ns/net)" != "$(readlink /proc/self/ns/net)" ]; do sleep 0.02; done
ip link add box type veth peer name clerk netns $clerk
ip address add 192.0.2.10/24 dev box && ip link set box up
nsenter -t $clerk -n sh -ec 'ip address add 192.0.2.11/24 dev clerk
    ip link set clerk up; ip link set lo up'
exec "$@" $clerk
"""
ON_THE_BOX = """
import os, pathlib, subprocess, sys
from appliance.client import Box, Client
from tests.support.daemon_process import DaemonProcess
from tests.support.drawn_pages import NAME, as_file, note

folder, clerk_program, browser, clerk = pathlib.Path(sys.argv[1]), *sys.argv[2:]
settings = {"worker": {"pipeline": NAME}, "review": {"enabled": True}}
settings["paths"] = {"keys": folder / "keys"}
with DaemonProcess(folder / "box", settings, "tcp://192.0.2.10:7244") as daemon:
    kiosk = Client(Box(daemon.endpoint, folder / "kiosk-2"), patience=120)
    parsed = kiosk.parse(as_file(note("1O0?")), job_id="one")
    command = [sys.executable, "-c", clerk_program, daemon.endpoint, folder / "anna", browser]
    subprocess.run(["nsenter", "-t", clerk, "-n", *command], check=True)
    print(kiosk.corrections("one").apply(parsed).pages[0].blocks[0].text)
"""
AT_THE_DESK = """
import sys
from tests.support import browsers
from tests.support.stations import review_site, wait_for_doubt

endpoint, key, browser = sys.argv[1:]
start = getattr(browsers, "start_" + browser)
with review_site(endpoint, "--key", key) as url, start() as open_window:
    (window := open_window()).open(url)
    wait_for_doubt(window, "Text", "1O0?")
    window.see("kiosk-2", "#sender")
    window.type("100")
    window.press("Enter", "Enter")
    window.see("Nothing is waiting")
"""


def test_a_clerk_on_another_network_works_with_a_key(browser, request, tmp_path):
    keyring = Keyring(tmp_path / "keys")
    keyring.create("kiosk-2", tmp_path / "kiosk-2")
    keyring.create("anna", tmp_path / "anna", reviewer=True)
    apart = namespaces("--net", "--pid", "--fork", "--kill-child", "--mount-proc")
    program = [sys.executable, "-c", ON_THE_BOX, tmp_path, AT_THE_DESK]
    command = [*apart, "sh", "-ec", TWO_MACHINES, "sh", *program, request.node.callspec.id]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert ended.stdout == "100\n", ended.stderr

"""What the box makes of clerks' changes, and how it keeps two clerks apart."""

import json

import pytest

from appliance.client import Options, new_job_id
from appliance.document import (
    Checkbox,
    Document,
    EmbeddedInvoice,
    Field,
    Heading,
    Pair,
    Phrase,
    Subdocument,
)
from appliance.documents.audit import audit_document
from appliance.documents.suppliers.site import Site
from appliance.protocol.messages import (
    Approve,
    Decide,
    ListHeld,
    ListQueue,
    Rework,
    SaveDraft,
    Take,
)
from appliance.protocol.review import Audit, Change, Corrections, Draft, Edits
from appliance.service.errors import BadRequestError, ConflictError
from appliance.service.review.clerks import _name_sender
from appliance.service.review.editing import WorkingCopy
from appliance.service.review.store import JobLabel
from tests.support import drawn_pages
from tests.support.daemon_process import DaemonProcess
from tests.support.daemons import pagebox, texts, write_files
from tests.support.drawn_pages import as_file, invoice, line, note, page, table
from tests.support.faults.random_kills import slip

SETTINGS = {"worker": {"pipeline": drawn_pages.NAME}, "review": {"enabled": True}}
TOTAL, ITS_TEXT = "fields/0/total", "text/0/5"
SETTLED = {"date": "2025-04-03", "seller": "Northgate"}


def edited(document, *changes):
    whole = Subdocument(pages=[0], fields=document.fields, line_items=document.line_items)
    copy = WorkingCopy([whole], [Audit()], [0], document.pages.__getitem__)
    for place, text in changes:
        copy.apply(Change(place, text))
    return [(one.place, one.firm) for one in copy.find_objections()]


@pytest.mark.parametrize(
    ("changes", "objections"),
    [
        ([(ITS_TEXT, "Total due 96.00")], []),
        ([(ITS_TEXT, "Total 196.00")], [(TOTAL, True)]),
        ([(ITS_TEXT, "Total -96.00")], [(TOTAL, True)]),
        ([(ITS_TEXT, "Total 1.296,50"), (TOTAL, "1296.50")], []),
        ([(ITS_TEXT, "Total 97.00"), (TOTAL, "98.00")], [(TOTAL, False)]),
        ([(TOTAL, "9600")], [(ITS_TEXT, True)]),
        ([(TOTAL, "96")], []),
        ([(TOTAL, "98.00"), (ITS_TEXT, "Total 96.00")], []),
        ([(TOTAL, "96,00")], [(TOTAL, True)]),
        ([("fields/0/date", "2025-13-01")], [("fields/0/date", True)]),
        ([("fields/0/date", "2025-03-04")], []),
        ([("fields/0/date", "2025-04-08")], [("text/0/1", True)]),
        ([("row/0/2/1", "")], [("text/0/2", False)]),
        ([("text/0/2/7", "88.00")], [("line_items/0/0/amount", True)]),
        ([("line_items/0/0/amount", "88.00")], [("text/0/2/7", True)]),
    ],
)
def test_a_field_and_its_text_cannot_part_unnoticed(changes, objections):
    assert edited(invoice(), *changes) == objections


def test_a_field_follows_its_text_or_leaves_it():
    edited(followed := invoice(), (ITS_TEXT, "Total 196.00"), (TOTAL, "196.00"))
    edited(left := invoice(), (TOTAL, "98.00"), (ITS_TEXT, "Total 96.00"))
    assert (followed.fields["total"].raw, left.fields["total"].bbox) == ("196.00", None)


def test_checkboxes_and_pairs_follow_the_text():
    block, document = line("Name Jon ☐ Yes ☑ Mo", 0), note("x")
    block.checkboxes = [Checkbox((1, 1, 2, 2), False, "Yes"), Checkbox((3, 1, 4, 2), True, "Mo")]
    pair = Pair(*(Phrase(word.text, word.bbox) for word in block.lines[0].words[:2]), 0.9)
    document.pages = [page(0, block, pairs=[pair])]
    zone = document.pages[0].zones["name"] = drawn_pages.field_on(document.pages[0], "Jon", "name")
    edited(document, ("text/0/0", "Name Jonas ☑ Yes ☐ No ☑ Later"))
    assert (pair.key.text, pair.value.text, zone.value) == ("Name", "Jonas", "Jonas")
    found = [(box.label, box.checked, box.bbox[0]) for box in block.checkboxes]
    assert found == [("Yes", True, 1), ("No", False, 3), ("Later", True, 40)]


def test_the_outline_follows_a_corrected_heading_and_a_page_read_again():
    old = [page(index, line("Tit1e", 0, type="heading", level=2)) for index in (0, 1)]
    outline = [Heading(index, 0, 2, "Tit1e") for index in (0, 1)]
    document = Document(pages=old, outline=outline, paragraphs=[[(0, 0), (1, 0)]], kind="invoice")
    new = [page(0, line("Title", 0, type="heading", level=1)), page(1, line("no heading", 3))]
    corrected = Corrections([], new, {}, [], kind="credit_note").apply(document)
    assert (corrected.outline, corrected.paragraphs) == ([Heading(0, 0, 2, "Title")], [])
    assert (corrected.pages[0].blocks[0].level, corrected.kind) == (2, "credit_note")


def test_a_row_is_added_through_a_merged_cell():
    block, document = table([["a", "b"], ["", "c"]], 0), note("x")
    block.cells[0].row_span, block.cells[2:3] = 2, []
    document.pages = [page(0, block)]
    edited(document, ("row/0/0/0", ""), ("text/0/0/3", "<new>"))
    rows = '<th rowspan="3">a</th><th>b</th>', "<td>&lt;new&gt;</td>", "<td>c</td>"
    assert block.html == f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"


@pytest.mark.parametrize(
    "place", ["text/1/0", "text/0/9", "text/0/2", "fields/0/x", "taxes/0/0/x", ""]
)
def test_a_place_that_is_not_there_is_refused(place):
    with pytest.raises(BadRequestError):
        edited(invoice(), (place, "x"))


def test_products_and_sums_are_checked():
    found = invoice()
    document = Subdocument(
        pages=[0], kind="credit_note", fields=found.fields, line_items=found.line_items
    )
    assert audit_document(document, None, Site()).imbalances == []
    document.line_items[0]["amount"].value = "88.00"
    upset = [(row, name) for row, name, _ in audit_document(document, None, Site()).imbalances]
    assert upset == [(0, "amount"), (None, "subtotal"), (None, "total")]


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with DaemonProcess(tmp_path_factory.mktemp("box"), SETTINGS) as daemon:
        yield daemon


def send(box, document):
    """Gives its ticket, and a function that fetches it with its corrections."""
    client, job = box.client, new_job_id()
    parsed = client.parse(as_file(document), Options(fields=document.kind), job_id=job)
    ticket = client.request(ListQueue(1, clerk="anna")).queue[-1].ticket
    return ticket, lambda: client.corrections(job).apply(parsed)


def test_a_document_is_one_clerk_s_and_a_stale_decision_is_refused(box):
    (ticket, fetch), ask = send(box, note("first?")), box.client.request
    ask(Take(1, ticket, clerk="anna"))
    for request in (Take(1, ticket, clerk="ben"), Approve(1, ticket)):
        with pytest.raises(ConflictError, match="another clerk has"):
            ask(request)
    draft = Draft(0, [Change("text/0/0", "by Anna")])
    ask(SaveDraft(1, ticket, draft, clerk="anna"))
    box.kill()
    box.start()
    assert ask(Take(1, ticket, clerk="ben")).document.draft == draft
    assert ask(
        Decide(1, ticket, Draft(0, [Change("text/0/0", "by Ben")]), clerk="ben")
    ).preview.decided
    for clerk in ("anna", "ben"):
        with pytest.raises(ConflictError):
            ask(Decide(1, ticket, draft, clerk=clerk))
    assert texts(fetch()) == ["by Ben"]


def test_page_by_page_a_field_that_was_given_is_not_overwritten(box):
    document = invoice()
    document.pages.append(page(1, line("Thank you", 0)))
    document.flagged_pages = [0, 1]
    _, fetch = send(box, document)
    first, second = box.client.request(ListHeld(1)).held[-2:]
    with pytest.raises(BadRequestError, match="is ambiguous"):
        box.client.request(Approve(1, first.ticket))
    box.client.request(Approve(1, first.ticket, Edits(fields=SETTLED)))
    with pytest.raises(ConflictError, match="`seller`"):
        box.client.request(Approve(1, second.ticket, Edits(fields={"seller": ""})))
    box.client.request(Approve(1, second.ticket))
    assert (fetch().verdict, fetch().fields["seller"].value) == ("accepted", "Northgate")


def test_a_sum_that_a_program_upsets_is_not_accepted(box):
    ticket, fetch = send(box, invoice())
    box.client.request(Approve(1, ticket, Edits(fields=SETTLED | {"total": "98.00"})))
    assert [reason.code for reason in fetch().reasons] == ["sums_differ"]
    assert (fetch().verdict, fetch().fields["total"].status) == ("review", "doubtful")


@pytest.mark.parametrize(("given", "kept"), [({}, True), ({"seller": "Other", "tax": "16"}, False)])
def test_a_corrected_name_drops_the_supplier_and_a_corrected_tax_its_rates(box, given, kept):
    document = invoice()
    document.fields["seller"].value, document.fields["seller"].status = "Northgate", "ok"
    document.supplier, document.taxes = "12", [{"amount": document.fields["tax"]}]
    ticket, fetch = send(box, document)
    box.client.request(Approve(1, ticket, Edits(fields=SETTLED | given)))
    assert (fetch().supplier == "12", len(fetch().taxes)) == (kept, kept)


def test_a_corrected_currency_reaches_the_amounts(box):
    document = invoice()
    document.fields["currency"] = Field("$", "$", "doubtful", page=0, subtype="currency")
    document.fields["total"].currency = "$"
    ticket, fetch = send(box, document)
    box.client.request(Approve(1, ticket, Edits(fields=SETTLED | {"currency": "CAD"})))
    assert fetch().fields["total"].currency == "CAD"


def test_a_page_that_is_turned_keeps_its_embedded_invoice(box):
    document, embedded = invoice(), EmbeddedInvoice("invoice", {"total": "98.00"}, [])
    document.pages[0].embedded_invoice = embedded
    ticket, _ = send(box, document)
    turned = box.client.request(Rework(1, ticket, 0, {0: 180}, clerk="anna")).document.pages[0]
    assert (turned.rotation, turned.embedded_invoice) == (180, embedded)
    box.client.request(Decide(1, ticket, Draft(1), rejection="", clerk="anna"))


@pytest.mark.parametrize(
    ("client", "sender"),
    [("process 4142", "this box"), (f"127.0.0.1 {b'kiosk'.hex()}", "kiosk at 127.0.0.1")],
)
def test_a_sender_without_a_key_is_named_by_its_address_and_program(client, sender):
    assert _name_sender(JobLabel("key", "", client, 0, {}, 0, []), {}) == sender


def test_a_clerk_may_overrule_a_sum_but_only_by_name(box):
    ticket, fetch = send(box, invoice())
    given = {f"fields/0/{name}": text for name, text in SETTLED.items()}
    draft = Draft(
        0, [Change(*one) for one in (*given.items(), (TOTAL, "98"), (ITS_TEXT, "Total 98"))]
    )
    refusal = box.client.request(Decide(1, ticket, draft, ["another"], clerk="anna")).preview
    assert (refusal.decided, fetch().fields["total"].value) == (False, "96.00")
    box.client.request(Decide(1, ticket, draft, [refusal.objections[0].message], clerk="anna"))
    assert (fetch().verdict, fetch().fields["total"].value) == ("accepted", "98")


def test_sending_again_brings_in_the_corrections_and_holds_nothing_twice(box, tmp_path):
    write_files(tmp_path / "in", {"a": as_file(note("sent 1O0?")), "b": as_file(note("clean"))})
    folder = ("send", tmp_path / "in", "--out", tmp_path / "out", "--connect", box.endpoint)
    alone = ("send", tmp_path / "in/a", "--connect", box.endpoint)
    assert "2 read" in pagebox(*folder).stderr
    assert json.loads(pagebox(*alone).stdout)["verdict"] == "review"
    *_, held = waiting = box.client.request(ListHeld(1)).held
    assert len({one.ticket for one in waiting if one.index == 0}) == 1
    box.client.request(Approve(1, held.ticket, Edits(blocks={0: "sent 100"})))
    assert "1 read, 0 failed, 1 already done" in pagebox(*folder).stderr
    for result in ((tmp_path / "out/a.json").read_text(), pagebox(*alone).stdout):
        assert json.loads(result)["verdict"] == "accepted" and "sent 100" in result
    assert "a,ok," in (tmp_path / "out/pagebox-summary.csv").read_text()
    assert "2 already done" in pagebox(*folder).stderr
    assert box.client.request(ListHeld(1)).held == []


def test_real_pages_are_turned_cut_and_read_again(real_daemon, tmp_path):
    pictures = slip("Invoice no: A-4711"), slip("Total 47.11").rotate(180)
    pictures[0].save(path := tmp_path / "stack.tif", save_all=True, append_images=pictures[1:])
    client, job = real_daemon.client, new_job_id()
    parsed = client.parse(path, Options(fields="invoice", split=True, rotation=0), job_id=job)
    ticket = client.request(ListQueue(1, clerk="anna")).queue[0].ticket

    def rework(**how):
        revision = client.request(Take(1, ticket, clerk="anna")).document.draft.revision
        return client.request(Rework(1, ticket, revision, clerk="anna", **how)).document

    if len(parsed.documents) == 1:
        assert rework(cut=1).neighbours == [[], [1]]
    assert [one.pages for one in rework(cut=1).documents] == [[0, 1]]
    held = rework(turns={1: 180})
    assert "47.11" in held.pages[1].blocks[0].text and held.pages[1].width == parsed.pages[1].width
    (document,) = client.corrections(job).apply(parsed).documents
    assert "47.11" in (document.fields["total"].value, *document.fields["total"].candidates)

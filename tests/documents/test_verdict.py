"""What is accepted, what is held, and what older results are taken for."""

import csv

import msgspec
import pytest

from appliance.batch.journal import Journal
from appliance.batch.plan import TABLE_NAME, BatchFile
from appliance.document import Block, Document, Failure, Page
from appliance.documents.verdict import waive_doubts
from appliance.options import Options
from appliance.pipeline import finish_document
from appliance.profile_files import SITE_FOLDER_VARIABLE
from appliance.render.notices import notice
from tests.support.typed_pages import INVOICE, summary_of, typed

WANTED = Options(fields="invoice")
TERMS = "Goods remain ours until they are paid for."


def outcome(summary):
    reasons = [(reason.code, reason.page, reason.field) for reason in summary.reasons]
    return summary.verdict, reasons, summary.flagged_pages


def flagged(text, *reasons, index=0):
    return msgspec.structs.replace(typed(text, index), review=list(reasons))


def test_an_invoice_whose_required_fields_are_ok_is_accepted_in_spite_of_other_doubts():
    page = flagged(INVOICE + "\nDue date: 31/02/2025", "doubtful_number", "low_confidence")
    summary = finish_document([page], WANTED)
    assert (*outcome(summary), summary.kind) == ("accepted", [], [], "invoice")
    required = [name for name, field in summary.fields.items() if field.required]
    assert sorted(required) == ["date", "number", "seller", "total"]


def test_a_page_is_sent_with_only_the_reasons_that_hold_it():
    page = flagged(INVOICE, "doubtful_number", "incomplete_file")
    waive_doubts(page)
    assert (page.review, page.doubts) == (["incomplete_file"], ["doubtful_number"])


def test_a_doubtful_field_holds_its_page_with_a_reason_that_any_client_knows():
    text = INVOICE.replace("21 March 2025", "03/04/2025").replace("£", "$").replace("LS1 5AB", "")
    pages = [typed(text), typed(TERMS, 1)]
    document = Document.assemble(pages, finish_document(pages, WANTED))
    assert outcome(document) == ("review", [("field_in_doubt", 0, "date")], [0])
    assert [page.review for page in document.pages] == [["low_confidence"], []]
    assert notice(pages[0], document).startswith("Page 1 needs review: `date` is ambiguous")
    assert notice(pages[1], document) is None


def test_a_missing_field_is_sought_on_the_first_page_and_the_last():
    summary = summary_of(INVOICE.replace("Invoice date: 21 March 2025", ""), TERMS, TERMS)
    reasons = [("field_missing", 0, "date"), ("field_missing", 2, "date")]
    assert outcome(summary) == ("review", reasons, [0, 2])


@pytest.mark.parametrize("options", [Options(), WANTED])
@pytest.mark.parametrize(
    ("page", "verdict"),
    [
        (Page(1, "error", error=Failure("damaged_file", "it is torn")), "rescan"),
        (flagged(TERMS, "incomplete_file", index=1), "rescan"),
        (Page(1, "blank", review=["incomplete_file"]), "rescan"),
        (flagged(TERMS, "unread_ink", index=1), "review"),
        (flagged(TERMS, "generation_cut_short", index=1), "review"),
    ],
)
def test_lost_content_is_never_accepted(page, verdict, options):
    summary = finish_document([typed(INVOICE), page], options)
    assert summary.verdict == verdict
    assert (1 in summary.flagged_pages) != (1 in summary.failed_pages)


@pytest.mark.parametrize(
    ("lines_below", "verdict"), [(0, "review"), (1, "review"), (6, "accepted")]
)
def test_unread_ink_holds_an_invoice_only_where_it_may_amend_a_field(lines_below, verdict):
    page = flagged(INVOICE, "unread_ink")
    top = max(block.bbox[1] for block in page.blocks) + 30 * lines_below
    page.blocks.append(Block("text", (600, top, 800, top + 17), "", 0.0, review=["unread_ink"]))
    waive_doubts(page)
    assert finish_document([page], WANTED).verdict == verdict


def test_a_blank_scan_is_accepted_only_if_nothing_is_wanted_of_it():
    assert outcome(finish_document([Page(0, "blank")], Options())) == ("accepted", [], [])
    blank = finish_document([Page(0, "blank")], WANTED)
    assert outcome(blank) == ("rescan", [("blank", 0, None)], [0])


def test_without_fields_the_pages_decide():
    pages = [typed(TERMS), flagged(TERMS, "doubtful_number", index=1)]
    summary = finish_document(pages, Options())
    assert (*outcome(summary), summary.kind) == (
        "review",
        [("doubtful_number", 1, None)],
        [1],
        None,
    )
    assert finish_document([flagged(TERMS, "small_text")], Options()).verdict == "rescan"


@pytest.mark.parametrize(("confidence", "verdict"), [(0.9, "review"), (0.4, "rescan")])
def test_a_page_that_is_mostly_misread_is_scanned_again(confidence, verdict):
    page = msgspec.structs.replace(flagged(TERMS, "low_confidence"), confidence=confidence)
    assert [finish_document([page], o).verdict for o in (Options(), WANTED)] == [verdict] * 2


def test_the_summary_table_follows_the_verdict(tmp_path):
    scans = {"blank": Page(0, "blank"), "sound": flagged(INVOICE, "doubtful_number")}
    items = [BatchFile(str(tmp_path / name), name) for name in scans]
    journal = Journal(tmp_path, ".json", "settings")
    for item, page in zip(items, scans.values(), strict=True):
        journal.record(item, Document.assemble([page], finish_document([page], WANTED)), None)
    journal.write_table(items)
    with (tmp_path / TABLE_NAME).open(encoding="utf-8-sig") as table:
        rows = [(row["status"], row["verdict"], row["reasons"]) for row in csv.DictReader(table)]
    assert rows == [("review", "rescan", "nothing is printed on it"), ("ok", "accepted", "")]


def test_a_site_names_the_fields_that_it_requires(tmp_path, monkeypatch):
    monkeypatch.setenv(SITE_FOLDER_VARIABLE, str(tmp_path))
    profile = 'version = 1\nextends = "invoice"\nrequired = ["order_number", "line_items"]'
    (tmp_path / "ours.toml").write_text(profile)
    lacking = summary_of(INVOICE, profile="ours")
    assert outcome(lacking) == ("review", [("field_missing", 0, "order_number")], [0])
    ordered = INVOICE.replace("Seller:", "Order no: PO-7731\nSeller:")
    summary = summary_of(ordered, profile="ours")
    assert (summary.verdict, summary.kind) == ("accepted", "ours")
    misread = summary_of(ordered.replace("80.00", "30.00"), profile="ours")
    assert ("field_in_doubt", 0, "line_items.0.amount") in outcome(misread)[1]
    lost = summary_of(
        ordered.replace("Steel bracket        8          2.50     20.00", ""), profile="ours"
    )
    assert ("items_incomplete", 0, None) in outcome(lost)[1]


@pytest.mark.parametrize(
    ("stored", "verdict"),
    [
        ({}, "accepted"),
        ({"flagged_pages": [0]}, "review"),
        ({"failed_pages": [0]}, "rescan"),
        ({"fields": {"total": {"value": "1", "raw": "1", "status": "doubtful"}}}, "review"),
        ({"fields": {"total": {"value": "1", "raw": "1", "status": "ok"}}}, "accepted"),
    ],
)
def test_an_older_result_gets_its_verdict_from_its_flags(stored, verdict):
    document = msgspec.convert({"schema": 1, "pages": [], **stored}, Document)
    assert (document.verdict, bool(document.reasons)) == (verdict, verdict != "accepted")

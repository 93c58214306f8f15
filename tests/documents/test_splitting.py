import tracemalloc
from itertools import cycle, islice

import pytest

from appliance.document import Document, Extent, Failure, Page
from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.pipeline import finish_document
from appliance.profile_files import SITE_FOLDER_VARIABLE
from appliance.render import plain_text
from tests.support.mail import (
    BLANK,
    CARD_BACK,
    CARD_FRONT,
    LETTER,
    PASSPORT,
    RECEIPT,
    STATEMENT,
    barcode_sheet,
    split,
    stack_of,
)
from tests.support.typed_pages import INVOICE, summary_of, sure, typed

NEXT_INVOICE = INVOICE.replace("2041", "2042")
HEAD, SUMS = INVOICE.split("Steel bracket")
FIRST_PAGE = HEAD + "\nPage 1 of 2"
SECOND_PAGE = f"Northgate Timber Ltd\nInvoice no: INV-2041\nSteel bracket{SUMS}\nPage 2 of 2"
DELIVERY_NOTE = """
Northgate Timber Ltd
12 Mill Lane, Leeds LS1 5AB
Delivery note: DN-1234
Pieces in all: 12
"""
DELIVERY = """
version = 1
fields.number = {type = "code", labels = ["delivery note"]}
fields.pieces = {type = "number", labels = ["pieces in all"]}
"""


def found(summary):
    return [(document.pages, document.kind) for document in summary.documents]


def test_each_document_gets_its_kind_and_the_fields_of_its_profile():
    stack = split(INVOICE, STATEMENT, RECEIPT, LETTER, PASSPORT)
    kinds = "invoice", "bank_statement", "receipt", "letter", "id"
    assert found(stack) == [([page], kind) for page, kind in enumerate(kinds)]
    invoice, statement, receipt, letter, passport = (one.fields for one in stack.documents)
    assert invoice["date"].value == "2025-03-21"
    assert statement["closing_balance"].value == "1710.50"
    assert (receipt["total"].value, receipt["total"].page) == ("7.75", 2)
    assert passport["number"].value == "L898902C3"
    assert not letter and not stack.fields


def test_one_senders_invoices_are_parted_by_their_numbers_and_joined_by_their_pages():
    stack = split(NEXT_INVOICE, FIRST_PAGE, SECOND_PAGE, NEXT_INVOICE.replace("2042", "2043"))
    assert [document.pages for document in stack.documents] == [[0], [1, 2], [3]]
    assert stack.documents[1].fields["total"].value == "120.00"


def test_a_credit_note_is_read_as_an_invoice_and_named_as_what_it_is():
    (note,) = split(INVOICE.replace("INVOICE", "CREDIT NOTE")).documents
    assert (note.kind, note.verdict) == ("credit_note", "review")


def test_blank_backs_join_their_document():
    stack = split(BLANK, FIRST_PAGE, BLANK, SECOND_PAGE, BLANK, LETTER, "~ .")
    assert found(stack) == [([0, 1, 2, 3, 4], "invoice"), ([5, 6], "letter")]


def test_both_sides_of_a_card_are_one_document():
    assert found(split(CARD_FRONT, CARD_BACK, PASSPORT)) == [([0, 1], "id"), ([2], "id")]
    assert summary_of(CARD_FRONT, CARD_BACK, profile="id").verdict == "accepted"


@pytest.mark.parametrize("sheet", [barcode_sheet("PATCHT", LETTER), barcode_sheet("BATCH-0017")])
def test_a_separator_sheet_always_cuts_and_is_in_no_document(sheet):
    stack = split(sheet, FIRST_PAGE, sheet, BLANK, SECOND_PAGE)
    assert [document.pages for document in stack.documents] == [[1], [4]]
    assert stack.separator_pages == [0, 2, 3]


@pytest.mark.parametrize(
    "sheet",
    [
        barcode_sheet("4711", RECEIPT),
        barcode_sheet("4711", "Please note our new bank account"),
        barcode_sheet("https://example.com/pay"),
    ],
)
def test_a_barcode_that_is_content_separates_nothing(sheet):
    assert split(INVOICE, sheet).separator_pages == []


def test_unread_ink_is_never_left_out_as_a_separator_or_its_back():
    coded, written = barcode_sheet("4711"), typed("")
    coded.doubts = written.doubts = ["unread_ink"]
    assert split(INVOICE, coded).separator_pages == []
    assert split(INVOICE, barcode_sheet("PATCHT"), written).separator_pages == [1]


def test_a_file_that_breaks_off_at_a_separator_is_not_accepted():
    sheet = barcode_sheet("PATCHT")
    sheet.review = ["incomplete_file"]
    assert split(INVOICE, sheet).verdict == "rescan"


def test_the_cut_at_an_unread_page_goes_to_a_person():
    failed = Page(0, "error", error=Failure("damaged", "it is damaged"))
    stack = split(INVOICE, failed, SECOND_PAGE, LETTER)
    before, after, letter = stack.documents
    assert (before.verdict, after.verdict, letter.verdict) == ("rescan", "review", "accepted")
    assert ("unsure_cut", 2, 1) in [(r.code, r.page, r.document) for r in stack.reasons]
    assert (stack.verdict, stack.failed_pages, stack.flagged_pages) == ("rescan", [1], [0, 2])


def test_doubtful_text_holds_only_a_document_that_has_no_fields():
    pages = [typed(INVOICE), typed(LETTER)]
    for page in pages:
        page.doubts = ["doubtful_number"]
    assert [document.verdict for document in split(*pages).documents] == ["accepted", "review"]


def test_a_named_profile_reads_every_document_but_accepts_no_stranger():
    invoice, passport = split(INVOICE, PASSPORT, fields="invoice").documents
    assert (invoice.verdict, passport.kind) == ("accepted", "id")
    assert "total" in passport.fields
    assert "other_kind" in [reason.code for reason in passport.reasons]


@pytest.mark.parametrize("titles", ["", 'titles = ["Delivery note"]\n'])
def test_a_sites_profile_is_a_kind(titles, tmp_path, monkeypatch):
    (tmp_path / "delivery.toml").write_text(titles + DELIVERY)
    monkeypatch.setenv(SITE_FOLDER_VARIABLE, str(tmp_path))
    citing = INVOICE.replace("Seller:", "As per delivery note DN-1234\nSeller:")
    stack = split(citing, DELIVERY_NOTE, DELIVERY_NOTE.replace("1234", "1235"))
    assert found(stack) == [([0], "invoice"), ([1], "delivery"), ([2], "delivery")]
    assert stack.documents[2].fields["number"].value == "DN-1235"


def test_each_copy_of_a_template_is_a_document():
    copy = typed(DELIVERY_NOTE)
    copy.template = "goods-in"
    assert found(split(copy, copy)) == [([0], "goods-in"), ([1], "goods-in")]


def test_a_persons_cuts_take_the_place_of_the_splitters():
    extents = [Extent(pages=[0], kind="receipt"), Extent(pages=[1, 2])]
    stack = split(INVOICE, FIRST_PAGE, SECOND_PAGE, extents=extents)
    assert found(stack) == [([0], "receipt"), ([1, 2], "invoice")]
    assert "merchant" in stack.documents[0].fields
    with pytest.raises(BadOptionsError, match="only such as the stack has"):
        split(INVOICE, extents=[Extent(pages=[1])])


@pytest.mark.parametrize("other", [STATEMENT, NEXT_INVOICE, LETTER, RECEIPT])
def test_without_split_several_documents_give_no_ok_field(other):
    summary = summary_of(INVOICE, other)
    assert not sure(summary.fields)
    assert not any(map(sure, summary.line_items))
    assert ("several_documents", 1) in [(reason.code, reason.page) for reason in summary.reasons]


def test_without_split_two_pages_of_one_invoice_are_accepted():
    assert summary_of(FIRST_PAGE, SECOND_PAGE).verdict == "accepted"


def test_text_formats_give_each_documents_fields():
    document = Document.assemble(list(stack_of(LETTER, RECEIPT)), split(LETTER, RECEIPT))
    text = "".join(plain_text.render(document))
    assert "total: 7.75" in text.partition("--- Document 2: receipt, p. 2 ---")[2]


def test_a_longer_stack_needs_only_the_memory_of_its_results():
    def measure(count):
        tracemalloc.start()
        stack = finish_document(stack_of(*islice(cycle([LETTER]), count)), Options(split=True))
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(stack.documents) == count
        return peak - kept

    split(LETTER)
    assert measure(100) < 1.5 * measure(10)

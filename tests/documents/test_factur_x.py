"""An embedded invoice is used, and held against the print."""

import pymupdf
import pytest

from appliance.documents.factur_x import attach_invoice, parse_invoice
from appliance.options import Options
from appliance.pipeline import finish_document
from tests.support.typed_pages import INVOICE, sure, typed

LINE = """<IncludedSupplyChainTradeLineItem>
  <SpecifiedTradeProduct><Name>{}</Name></SpecifiedTradeProduct>
  <SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation>
    <LineTotalAmount>{}</LineTotalAmount>
  </SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement>
</IncludedSupplyChainTradeLineItem>"""
XML = f"""<?xml version="1.0" encoding="UTF-8"?>
<rsm:CrossIndustryInvoice xmlns:rsm="urn:invoice" xmlns="urn:entities">
<rsm:ExchangedDocument><ID>INV-2041</ID><TypeCode>380</TypeCode>
  <IssueDateTime><DateTimeString format="102">20250321</DateTimeString></IssueDateTime>
</rsm:ExchangedDocument>
<rsm:SupplyChainTradeTransaction>
{LINE.format("Oak shelf", "80.00")}{LINE.format("Steel bracket", "20.00")}
<ApplicableHeaderTradeAgreement>
  <SellerTradeParty><Name>Northgate Timber</Name></SellerTradeParty>
</ApplicableHeaderTradeAgreement>
<ApplicableHeaderTradeSettlement>
  <InvoiceCurrencyCode>GBP</InvoiceCurrencyCode>
  <SpecifiedTradeSettlementPaymentMeans><PayeePartyCreditorFinancialAccount>
    <IBANID>GB82 WEST 1234 5698 7654 32</IBANID>
  </PayeePartyCreditorFinancialAccount></SpecifiedTradeSettlementPaymentMeans>
  <SpecifiedTradeSettlementHeaderMonetarySummation>
    <TaxTotalAmount currencyID="GBP">20.00</TaxTotalAmount>
    <GrandTotalAmount>120.00</GrandTotalAmount>
  </SpecifiedTradeSettlementHeaderMonetarySummation>
</ApplicableHeaderTradeSettlement>
</rsm:SupplyChainTradeTransaction></rsm:CrossIndustryInvoice>"""


def finish(text, xml=XML):
    page = typed(text)
    page.embedded_invoice = parse_invoice(xml.encode())
    return finish_document([page], Options(fields="invoice"))


def test_it_settles_what_the_print_leaves_open():
    text = INVOICE.replace("21 March 2025", "03/04/2025").replace("£", "").replace("LS1 5AB", "")
    summary = finish(text.replace("Invoice no: ", ""), XML.replace("20250321", "20250403"))
    assert summary.verdict == "accepted"
    assert sure(summary.fields).items() >= {"date": "2025-04-03", "number": "INV-2041"}.items()
    assert summary.fields["number"].bbox
    iban = summary.fields["iban"]
    assert (iban.value, iban.status) == ("GB82WEST12345698765432", "doubtful")


@pytest.mark.parametrize(
    ("stated", "forged", "field"),
    [
        ("120.00", "1200.00", "total"),
        ("120.00", "100.00", "total"),  # which is printed too, as the subtotal
        ("INV-2041", "INV-2042", "number"),
        ("20250321", "20250322", "date"),
        ("Northgate Timber", "Southgate Steel", "seller"),
        ("GB82 WEST 1234 5698 7654 32", "DE89370400440532013000", "iban"),
        (">GBP<", ">EUR<", "currency"),
    ],
)
def test_a_value_that_the_print_disputes_holds_the_document(stated, forged, field):
    summary = finish(INVOICE + "\nIBAN: GB82 WEST 1234 5698 7654 32", XML.replace(stated, forged))
    assert (summary.verdict, {reason.field for reason in summary.reasons}) == ("review", {field})
    assert (summary.fields[field].value, len(summary.fields[field].candidates)) == (None, 2)


def test_its_items_stand_in_for_those_that_were_misread():
    summary = finish(INVOICE.replace("80.00", "30.00"))
    amounts = [(item["amount"].value, item["amount"].status) for item in summary.line_items]
    assert amounts == [("80.00", "doubtful"), ("20.00", "ok")]


def test_a_credit_note_is_known_by_its_code_and_keeps_the_printed_sign():
    credit = XML.replace(">380<", ">381<")
    titled_otherwise = finish(INVOICE, credit)
    assert (titled_otherwise.kind, titled_otherwise.verdict) == ("credit_note", "review")
    negative = INVOICE.replace("£120.00", "-£120.00").replace(" 100.00", "-100.00")
    summary = finish(negative.replace("  20.00\n", " -20.00\n").replace(" 80.00", "-80.00"), credit)
    assert (summary.verdict, summary.fields["total"].value) == ("accepted", "-120.00")


def test_the_first_zugferd_has_other_names():
    old = XML.replace("CrossIndustryInvoice", "CrossIndustryDocument")
    old = old.replace("rsm:Exch", "rsm:HeaderExch").replace("HeaderMonetary", "Monetary")
    old = old.replace("ApplicableHeader", "ApplicableSupplyChain")
    assert parse_invoice(old.encode()) == parse_invoice(XML.encode())


@pytest.mark.parametrize(
    ("content", "usable"),
    [
        (XML.encode(), True),
        (XML.replace("UTF-8", "UTF-16").encode("utf-16"), True),
        (XML.replace("120.00", "NaN").replace("20250321", "soon").encode(), True),
        (XML.encode()[:400], False),
        (XML.replace("UTF-8", "no-such").encode(), False),
        (b"<order/>", False),
    ],
    ids=["plain", "wide", "bad values", "cut short", "unknown encoding", "something else"],
)
def test_an_attachment_that_cannot_be_used_leaves_a_note(content, usable, tmp_path):
    with pymupdf.open() as pdf:
        pdf.new_page()
        pdf.embfile_add("factur-x.xml", content)
        pdf.save(path := tmp_path / "invoice.pdf")
    attach_invoice(page := typed(INVOICE), path, None)
    assert (bool(page.embedded_invoice), bool(page.notes)) == (usable, not usable)
    assert finish_document([page], Options(fields="invoice")).verdict == "accepted"


@pytest.mark.parametrize(
    ("symbol", "code", "value"), [("$", "CAD", "CAD"), ("kr ", "SEK", "SEK"), ("$", "EUR", None)]
)
def test_a_shared_symbol_agrees_only_with_its_own_currencies(symbol, code, value):
    summary = finish(INVOICE.replace("£", symbol), XML.replace("GBP", code))
    assert summary.fields["currency"].value == value
    assert summary.verdict == ("accepted" if value else "review")


def test_the_tax_is_that_in_the_invoices_currency():
    twice = XML.replace(
        "<TaxTotal", '<TaxTotalAmount currencyID="EUR">23.60</TaxTotalAmount><TaxTotal'
    )
    assert parse_invoice(twice.encode()).fields["tax"] == "20.00"


def test_a_total_whose_minus_sign_it_settles_makes_a_credit_note():
    text = INVOICE.split("Description")[0] + "Total        - £120.00"
    summary = finish(text, XML.replace(">120.00", ">-120.00"))
    assert (summary.kind, summary.fields["total"].value) == ("credit_note", "-120.00")

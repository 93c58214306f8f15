"""A site's supplier list: how it is read, and what it settles."""

import pytest

from appliance.document import Subdocument
from appliance.documents.audit import audit_document
from appliance.documents.suppliers.listing import read_suppliers
from appliance.documents.suppliers.site import Site
from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.pipeline import finish_document
from tests.support.typed_pages import INVOICE, summary_of, typed

OURS, THEIRS = "GB82 WEST 1234 5698 7654 32", "DE89 3704 0044 0532 0130 00"
LIST = f"""Supplier no,Name,VAT number,IBAN,Aliases
007,"Müller & Söhne, GmbH",DE136695976,,
12,Northgate Timber Ltd,,{OURS},NG Timber; Northgate Yard
"""
SEMICOLONS = LIST.replace(",", ";").replace("e; G", "e, G").replace("NG Timber;", "NG Timber|")
RECEIPT = "{}\n12 Mill Lane\nDate: 21 March 2025\n\nTea      2.00\nScone    3.00\nTotal    5.00"


@pytest.fixture
def listing(tmp_path):
    def write(content):
        path = tmp_path / "suppliers.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        LIST.encode("utf-8-sig"),
        LIST.replace("\n", "\r"),
        SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        "sep=;\nOur suppliers;;;\n\n" + SEMICOLONS.replace("007", '"=""007"""') + ";;;;\n",
        LIST.replace("Supplier no,Name,VAT number", " LIEFERANTENNUMMER , Firma ,USt-IdNr."),
    ],
)
def test_a_list_reads_alike_however_it_was_saved(content, listing):
    first, second = read_suppliers(listing(content))
    assert (first.id, first.name, first.tax_ids) == ("007", "Müller & Söhne, GmbH", {"DE136695976"})
    assert second.ibans == {OURS.replace(" ", "")}
    assert second.aliases == {"NG Timber", "Northgate Yard"}


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Acme, Inc.\nCafé Noir\n", ["Acme, Inc.", "Café Noir"]),
        ("name\nAcme, Inc.\nAcme, Inc.\n", ["Acme, Inc."]),
        ("名称\n墨鲸印务有限公司\n".encode("gbk"), ["墨鲸印务有限公司"]),
    ],
)
def test_names_alone_will_do(content, names, listing):
    assert [supplier.name for supplier in read_suppliers(listing(content))] == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "lists no supplier"),
        ("1001;Acme Ltd;Leeds\n", "needs a row of headings"),
        ('name,id\n"Acme,1\nBolt,2\n', "quote left open"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x81\x8d\xff\x00", "save it as CSV"),
    ],
)
def test_a_list_that_cannot_be_used_says_why(content, cause, listing):
    with pytest.raises(BadOptionsError, match=cause):
        read_suppliers(listing(content))


def merchant_of(printed, site, confidence):
    page = typed(RECEIPT.format(printed))
    for block in (block for block in page.blocks if block.text == printed):
        for word in block.lines[0].words:
            word.confidence = confidence
    summary = finish_document([page], Options(fields="receipt"), site)
    return summary.fields["merchant"], summary.supplier


@pytest.mark.parametrize(
    "printed", ["NORTHGATE TIMBER LTD.", "Northgate Tirnber Ltd", "Northgate Timber", "NG Timber"]
)
def test_a_listed_name_is_settled_in_the_lists_spelling(printed, listing):
    merchant, supplier = merchant_of(printed, Site(listing(LIST)), 0.6)
    assert (merchant.value, merchant.status, supplier) == ("Northgate Timber Ltd", "ok", "12")
    assert merchant.raw.rstrip(".") == printed.rstrip(".")


@pytest.mark.parametrize(
    ("printed", "confidence"),
    [
        ("Southgate Timber Ltd", 0.999),
        ("Southgate Timber Ltd", 0.98),
        ("Northgate Timber (NI) Ltd", 0.6),
        ("Northgate Timber Treatment Ltd", 0.6),
    ],
)
def test_a_company_that_is_not_listed_keeps_its_own_name(printed, confidence, listing):
    merchant, supplier = merchant_of(printed, Site(listing(LIST)), confidence)
    assert (merchant.value, supplier) == (printed, None)


def test_a_wrapped_name_is_not_cut_down_to_a_listed_one(listing):
    text = RECEIPT.format("Northgate Timber\nTreatment Services Ltd")
    assert summary_of(text, profile="receipt", site=Site(listing(LIST))).supplier is None


def test_of_two_names_that_look_alike_the_printed_one_is_taken(listing):
    site = Site(listing("id,name\n1,Kiln (KI) Ltd\n2,Kiln (KL) Ltd\n"))
    assert [merchant_of(f"Kiln ({s}) Ltd", site, 0.99)[1] for s in ("KI", "KL")] == ["1", "2"]


def test_a_listed_buyer_does_not_become_the_seller(listing):
    summary = summary_of(INVOICE, site=Site(listing("Harbour Joinery Ltd")))
    assert (summary.fields["seller"].value, summary.supplier) == ("Northgate Timber Ltd", None)


def test_a_tax_number_names_a_supplier_whose_name_is_only_a_logo(listing):
    text = INVOICE.replace("Seller: ", "").replace("Northgate Timber Ltd", "")
    summary = summary_of(text + "\nVAT no: DE136695976", site=Site(listing(LIST)))
    assert (summary.verdict, summary.supplier) == ("accepted", "007")
    assert summary.fields["seller"].value == "Müller & Söhne, GmbH"


def test_an_account_that_is_not_the_suppliers_holds_the_invoice_until_it_is_listed(listing):
    site = Site(listing(LIST))
    assert summary_of(f"{INVOICE}\nIBAN: {OURS}", site=site).verdict == "accepted"
    changed = f"{INVOICE}\nIBAN: {THEIRS}"
    assert [r.code for r in summary_of(changed, site=site).reasons] == ["unlisted_account"]
    listing(f"{LIST}12,Northgate Timber Ltd,,{THEIRS}\n")
    assert summary_of(changed, site=site).verdict == "accepted"


def test_an_account_that_a_clerk_gives_is_held_against_the_list(listing):
    site = Site(listing(LIST))
    fields = summary_of(f"{INVOICE}\nIBAN: {OURS}", site=site).fields
    document = Subdocument(pages=[0], kind="invoice", fields=fields)
    assert audit_document(document, None, site).imbalances == []
    fields["iban"].value = THEIRS.replace(" ", "")
    assert [name for _, name, _ in audit_document(document, None, site).imbalances] == ["iban"]


@pytest.mark.parametrize(
    "content",
    [
        f"Name;Supplier IBAN;IBAN 2\nAcme;{OURS};{THEIRS}",
        f'Name,IBAN\nAcme,"IBAN {OURS}\r\n{THEIRS.lower()}"',
        f"Name,Bank account,IBAN-Nr.\nAcme,12345678,{OURS}\nAcme,n/a,{THEIRS}\nAcme,,none",
    ],
)
def test_accounts_are_found_however_they_are_listed(content, listing):
    [supplier] = read_suppliers(listing(content))
    assert supplier.ibans == {OURS.replace(" ", ""), THEIRS.replace(" ", "")}


def test_the_account_is_checked_where_only_the_tax_number_is_listed_as_printed(listing):
    site = Site(listing(f"name,tax id,iban\nNorthgate Group,DE136695976,{OURS}"))
    summary = summary_of(f"{INVOICE}\nVAT no: DE136695976\nIBAN: {THEIRS}", site=site)
    assert [reason.code for reason in summary.reasons] == ["unlisted_account"]


def test_a_namesake_with_another_tax_number_is_not_the_supplier(listing):
    site = Site(listing("name,tax id\nNorthgate Timber Ltd,DE811907980"))
    summary = summary_of(f"{INVOICE}\nOur VAT no: DE136695976", site=site)
    assert (summary.verdict, summary.supplier) == ("review", None)


def test_the_buyers_tax_number_does_not_make_it_the_seller(listing):
    text = INVOICE.replace("Seller: ", "").replace("Northgate Timber Ltd", "")
    site = Site(listing("name,tax id\nHarbour Joinery Ltd,DE136695976"))
    summary = summary_of(text + "\nVAT no: DE136695976", site=site)
    assert (summary.verdict, summary.supplier) == ("review", None)


@pytest.mark.parametrize(
    ("printed", "mention"),
    [
        ("INVOICE", "INVOICE\nShipped with: Parcel Line"),
        ("Oak shelf  ", "Parcel Line"),
        ("£120.00", "£120.00" + "\nThank you for your order" * 4 + "\nParcel Line"),
    ],
)
def test_a_listed_company_that_is_only_mentioned_is_not_the_seller(printed, mention, listing):
    text = INVOICE.replace("Seller: Northgate Timber Ltd", "").replace(" Timber Ltd", "")
    summary = summary_of(text.replace(printed, mention), site=Site(listing("Parcel Line")))
    assert summary.supplier is None

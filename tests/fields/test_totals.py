"""A labelled total is `ok` only if it is the last word of one whole document."""

import pytest

from appliance.fields import extract
from appliance.options import Options
from tests.support.typed_pages import fields_of, sure, typed

SUMS = "Subtotal  100.00\nVAT 20%   20.00\nTotal     120.00"
ITEMS = "Description   Qty    Price     Amount\n"
TILL = "TOTAL   12.50\nCASH    20.00\nCHANGE  7.50"


def fields_of_pages(pages, profile="invoice"):
    return extract([typed(text, n) for n, text in enumerate(pages)], Options(fields=profile))[0]


@pytest.mark.parametrize(
    ("profile", "text"),
    [
        ("invoice", "Total  100.00\nShipping  20.00"),
        ("invoice", "Total charges  100.00\nTotal credits  -150.00"),
        ("receipt", "SUB\nTOTAL  10.00\nTAX  2.50"),
        ("receipt", "消费金额：100.00\n折后金额：88.00"),
        ("invoice", "Total  100.00\nGoodwill  10.00\nKindly send  90.00"),
        ("invoice", "合计：4000.00\n退货：500.00\n实结：3500.00"),
        ("receipt", "TOTAL  12.50\nTIP  2.00\nCHARGED  14.50"),
        ("receipt", "合计：50.00\n会员优惠：-5.00\n微信支付：45.00"),
        ("invoice", "Amount due  120.00\nInvoice no  Invoice amount\n1001        50.00"),
        ("receipt", "Total  25.00\nGift card  10.00\nTotal due  15.00"),
        ("receipt", f"{TILL}\nBlue Cafe\nTOTAL   8.00"),
        ("invoice", "Arrears  100.00\nThis month  350.00\nTotal due  450.00"),
        ("invoice", "上月欠款：1000.00\n本月货款：3500.00\n应付合计：4500.00"),
        ("invoice", "         Net       VAT      Gross\nTotal    100.00"),
        (
            "invoice",
            "Item    Netto    MwSt    Brutto\nA       60.00\nB       40.00\nTotal   100.00",
        ),
        ("invoice", "Item    Net amount\nBolts   60.00\nNuts    40.00\nTotal   100.00"),
        ("invoice", "上期结转：1000.00\n本月货款：3000.00\n运费：500.00\n价税合计：4500.00"),
        ("invoice", "Past due  100.00\nCalls  300.00\nData  50.00\nGrand total  450.00"),
        ("invoice", "Total  USD 1,200.00\nRate 7.10\nGrand Total (CNY)  8,520.00"),
        ("receipt", "GST SUMMARY\nSR 6%\nTOTAL  11.79"),
    ],
)
def test_a_total_that_may_not_be_final_is_not_ok(profile, text):
    assert fields_of(text, profile)["total"].status == "doubtful"


@pytest.mark.parametrize(
    "rest",
    ["VAT 20%  2.08", "Includes VAT  2.08", "TAX  2.08\nVISA  12.50", "CHANGE  7.50\nCASH  20.00"],
)
def test_payments_and_included_tax_leave_a_total_as_it_is(rest):
    assert fields_of(f"TOTAL  12.50\n{rest}", "receipt")["total"].value == "12.50"


@pytest.mark.parametrize(
    "sums", ["Total         3.00             100.00", "Total  60.00\nTotal  40.00\nTotal  100.00"]
)
def test_totals_of_columns_and_sections_are_no_rivals_to_a_confirmed_one(sums):
    items = "Design        2      30.00     60.00\nReview        1      40.00     40.00\n"
    assert fields_of(ITEMS + items + sums)["total"].value == "100.00"


def test_a_total_that_a_tax_summary_repeats_is_ok():
    text = "TOTAL   12.50\nCASH    12.50\nGST Summary   Amount   Tax\nZR 0%         12.50    0.00"
    assert sure(fields_of(text, "receipt"))["total"] == "12.50"


def test_a_date_under_the_total_of_a_tax_summary_is_no_part_of_it():
    text = "TOTAL   12.50\nVAT Summary   Net   Tax\nTotal   10.42   2.08\n25/06/2024 09:41"
    assert sure(fields_of(text, "receipt"))["date"] == "2024-06-25"


@pytest.mark.parametrize("profile", ["invoice", "receipt"])
@pytest.mark.parametrize(
    ("taxes", "total"),
    [
        ("State tax  9.00\nSales tax  3.00", "112.00"),
        ("Sales tax  9.00\nThank you\nCity tax  3.00", "112.00"),
        ("CGST 9%  9.00\nSGST 9%  9.00", "118.00"),
    ],
)
def test_one_of_two_taxes_is_not_the_tax(profile, taxes, total):
    assert "tax" not in sure(fields_of(f"Subtotal  100.00\n{taxes}\nTotal  {total}", profile))


@pytest.mark.parametrize(
    ("text", "locale", "currency"),
    [
        (f"{SUMS}\nWin €500 in our draw", None, None),
        (SUMS.replace("120", "€120"), "en_MY", None),
        (SUMS.replace("120", "€120"), None, "EUR"),
        (SUMS.replace("120", "EUR 120"), "en_MY", "EUR"),
        (f"Bolts  €60.00\nNuts  €40.00\n{SUMS}", "en_MY", "EUR"),
        (f"Item  Amount (EUR)\n{SUMS}", None, "EUR"),
    ],
)
def test_one_stray_mark_is_no_sure_currency(text, locale, currency):
    assert sure(fields_of(text, locale=locale)).get("currency") == currency


def test_a_negative_total_does_not_give_way_to_its_own_tax():
    text = "单价  100.00\n合计  ¥-100.00  ¥-13.00\n价税合计  ¥-113.00"
    assert sure(fields_of(text))["total"] == "-113.00"


def test_an_amount_does_not_confirm_itself():
    assert "total" not in sure(fields_of("TOTAL CASH  20.00", "receipt"))


@pytest.mark.parametrize(
    ("profile", "pages"),
    [
        ("invoice", [f"Invoice No: 1001\n{SUMS}", f"Invoice No: 1002\n{SUMS}"]),
        ("invoice", ["发票号码：12269558\n合计  100.00", "发票号码：12269559\n价税合计  250.00"]),
        ("invoice", [f"Date: 5 May 2025\n{SUMS}", "Birch Paper Ltd\nAmount due  48.00"]),
        ("receipt", [f"Date: 5 May 2025\n{TILL}", "Blue Cafe\nTOTAL  8.00"]),
        ("receipt", [f"Date: 5 May 2025\n{TILL}\nDate: 6 May 2025\nTOTAL  8.00"]),
    ],
)
def test_nothing_is_ok_in_a_file_of_two_documents(profile, pages):
    fields = fields_of_pages(pages, profile)
    assert not sure(fields)
    assert fields["total"].reason == "the file seems to hold more than one document"


@pytest.mark.parametrize(
    "pages",
    [
        [f"Invoice No: 1001\n{SUMS}", "Remittance advice\nInvoice No: 1001\nAmount due  120.00"],
        [f"Invoice No: 1001\nCalls  30.00\n{SUMS}", "Itemised calls\nTotal  30.00"],
        [
            f"Invoice No: 1001\n{ITEMS}Drill         1      60.00     60.00\nTotal  60.00",
            f"{ITEMS}Saw           1      40.00     40.00\n{SUMS}",
        ],
    ],
)
def test_the_pages_of_one_document_may_each_have_a_total(pages):
    assert sure(fields_of_pages(pages)).items() >= {"number": "1001", "total": "120.00"}.items()

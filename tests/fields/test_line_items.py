"""Line items are found by their arithmetic, whatever their heading says."""

from decimal import Decimal

import msgspec
import pytest

from appliance.fields.catalogue import find_profile
from appliance.fields.line_items.cells import find_items
from appliance.fields.profile import Profile
from appliance.fields.text import DocumentText
from tests.support.typed_pages import INVOICE, summary_of, sure, typed


def items_of(*pages, profile=None, **sums):
    profile = profile or find_profile("invoice")
    pages = [typed(page, n) if isinstance(page, str) else page for n, page in enumerate(pages)]
    text = DocumentText.read(pages, profile, None)
    return find_items(text, profile, {name: Decimal(value) for name, value in sums.items()})


def rows(items):
    return [list(sure(item).values()) for item in items]


def test_no_heading_is_needed_and_the_product_names_the_columns():
    text = """
Room rate                          80.00

Noćenje           2     80.00     160.00
Doručak           9.50  4          38.00
Parking                            12.00
Osnovica                          210.00
PDV                                21.00
Ukupno                            231.00
"""
    assert rows(items_of(text, total="231.00", tax="21.00")) == [
        ["Noćenje", "2", "80.00", "160.00"],
        ["Doručak", "4", "9.50", "38.00"],
        ["Parking", "12.00"],
    ]


def test_the_sums_of_groups_and_payments_are_no_items():
    text = """
Date        Description        Charges
01/03/25    Room                100.00
01/03/25    Service charge       10.00
            Mr Adler            110.00
02/03/25    Room                100.00
02/03/25    Minibar               7.50
            Ms Brandt           107.50
03/03/25    Mastercard         -217.50
"""
    amounts = [row[-1] for row in rows(items_of(text, total="217.50"))]
    assert amounts == ["100.00", "10.00", "100.00", "7.50"]


def test_items_go_on_over_a_page_with_no_heading():
    first = "Item       Amount\nBolts       10.00\nNuts         5.00\nCarried forward 15.00"
    second = "Page 2\nÜbertrag    15.00\nPins        15.00\nTotal       30.00"
    assert [row[0] for row in rows(items_of(first, second, total="30"))] == [
        "Bolts",
        "Nuts",
        "Pins",
    ]


def test_the_column_that_adds_up_is_taken():
    text = "Bolts    10.00    9.10\nNuts      5.00    4.55\nTotal    15.00   13.65"
    assert rows(items_of(text, total="15.00")) == [["Bolts", "10.00"], ["Nuts", "5.00"]]


@pytest.mark.parametrize("sums", [{}, {"total": "18.00"}])
def test_a_list_that_nothing_bears_out_is_in_doubt(sums):
    items = items_of("Bolts    10.00\nNuts      5.00\nTotal    18.00", **sums)
    assert [(i["amount"].value, i["amount"].status) for i in items] == [
        ("10.00", "doubtful"),
        ("5.00", "doubtful"),
    ]


def test_the_sums_themselves_are_no_items():
    text = "Subtotal   100.00\nVAT         20.00\nTotal      120.00"
    assert items_of(text, subtotal="100", tax="20", total="120") == []


def test_a_description_may_stand_above_and_below_its_figures():
    text = """
Description          Qty     Price     Amount

Mooring chain,
short link,            4     86.50     346.00
proof tested

Bow shackle           12      7.25      87.00

Inflatable fender
                       6     31.40     188.40
for small hulls
"""
    assert [row[0] for row in rows(items_of(text))] == [
        "Mooring chain, short link, proof tested",
        "Bow shackle",
        "Inflatable fender for small hulls",
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_till_prints_the_words_before_the_figures_or_after(order):
    items = [("Green tea", "4711   2   1.50   3.00"), ("Scone", "4712   3   2.00   6.00")]
    text = "\n".join(line for item in items for line in item[::order]) + "\nTotal             9.00"
    found = items_of(text, profile=find_profile("receipt"), total="9.00")
    assert [row[0].lstrip("0123456789 ") for row in rows(found)] == ["Green tea", "Scone"]


def test_money_out_is_negative_and_balances_are_no_items():
    amount = {"type": "amount", "labels": ["paid in"], "negative_labels": ["paid out"]}
    columns = {
        "description": {"type": "text", "labels": ["details"]},
        "amount": amount,
        "balance": {"type": "amount", "labels": ["balance"]},
    }
    table = {
        "version": 1,
        "fields": {n: {"type": "amount", "labels": [f"{n} balance"]} for n in ("old", "new")},
        "items": {"key": "amount", "columns": columns},
        "checks": [{"sum": ["old", "items.amount"], "equals": "new"}],
    }
    text = """
Details        Paid out    Paid in    Balance
Old balance                            100.00
Rent              60.00                 40.00
Wages                       200.00     240.00
New balance                            240.00
"""
    found = items_of(text, profile=msgspec.convert(table, Profile), old="100", new="240")
    assert rows(found) == [["Rent", "-60.00", "40.00"], ["Wages", "200.00", "240.00"]]


def test_a_product_that_only_nearly_comes_out_vouches_for_nothing():
    misread = INVOICE.replace("  4         20.00     80.00", "100          0.80     80.08")
    assert summary_of(misread).line_items[0]["amount"].status == "doubtful"

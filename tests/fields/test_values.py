"""Amounts and dates in their usual spellings."""

from datetime import date
from decimal import Decimal

import pytest
from babel import Locale
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from appliance.fields.values.reader import Values
from export.synthetic.business import in_capitals


def mentions(kind, text, document="", locale=None):
    return Values(f"{text}\n{document}", locale and Locale.parse(locale)).find(kind, text)


def readings(kind, text, document="", locale=None):
    return [
        reading for found in mentions(kind, text, document, locale) for reading in found.readings
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.234,56", "1234.56"),
        ("1,234.56", "1234.56"),
        ("1'234.56", "1234.56"),
        ("1 234,56 €", "1234.56"),
        ("1,23,456.78", "123456.78"),
        ("1.234.567", "1234567"),
        ("0.125", "0.125"),
        ("129. 30", "129.30"),
        ("RM4.70", "4.70"),
        ("4.70S", "4.70"),
        ("$50,000", "50000"),
        ("(12.00)", "-12.00"),
        ("($12.00)", "-12.00"),
        ("12.00 CR", "-12.00"),
        ("12.00-", "-12.00"),
        ("−12.50", "-12.50"),
        ("-£12.50", "-12.50"),
        ("¥-12.50", "-12.50"),
        ("-0.00", "0.00"),
        ("------12.00", "12.00"),
        ("a fee ($500.00)", "500.00"),
        ("USD 1.5 million", "1500000.00"),
        ("12.5万元", "125000.00"),
        ("陆佰玖拾玖圆整", "699.00"),
        ("人民币壹拾万零伍元零叁分", "100005.03"),
        ("三万五千元", "35000.00"),
        ("伍角", "0.50"),
        ("Two Thousand and Forty-One Dollars and Five Cents", "2041.05"),
        ("one hundred and 50/100 dollars", "100.50"),
    ],
)
def test_amounts(text, value):
    assert readings("amount", text) == [value]


@pytest.mark.parametrize(
    "text",
    [
        "17%",
        "6.00 %",
        "18.11.17",
        "12:30",
        "1O0.00",
        "5 March 2024",
        "2024年3月5日",
        "000123",
        "12,34,5",
        "壹佰佰元",
        "叁肆元",
        "一万五元",
        "five five dollars",
        "十分",
    ],
)
def test_what_is_no_amount(text):
    assert readings("amount", text) == []


def test_three_digits_after_one_separator_are_settled_by_the_document_or_the_locale():
    assert readings("amount", "1.234") == ["1.234", "1234"]
    assert readings("amount", "1.234", "Net 12,50") == ["1234"]
    assert readings("amount", "1.234", "Net 12.50") == ["1.234"]
    assert readings("amount", "1.234", "Net 12.50 and 7,25") == ["1.234", "1234"]
    assert readings("amount", "1.234", "On 18.11.17") == ["1.234", "1234"]
    assert readings("amount", "1.234", locale="de_DE") == ["1234"]


def test_what_may_be_two_numbers_or_a_sign_is_not_guessed():
    assert readings("amount", "2 100.00") == ["2100.00", "100.00"]
    assert readings("amount", "- 5.00") == ["5.00", "-5.00"]


def test_a_misread_amount_carries_a_doubt():
    assert mentions("amount", "1.234.56")[0].doubt
    assert mentions("amount", "壹佰元任角")[0].doubt


@pytest.mark.parametrize(
    ("text", "document", "locale", "currency"),
    [
        ("€5.00", "", None, "EUR"),
        ("$5.00", "", None, "$"),
        ("$5.00", "", "en_AU", "AUD"),
        ("$5.00", "Net CAD 4.00", "en_US", "CAD"),
        ("¥5.00", "价税合计", None, "CNY"),
        ("5.00", "Net £4.00\nVAT £1.00", None, "GBP"),
        ("5.00", "Win £4.00", None, None),
        ("5.00", "£4.00 or €4.60", None, None),
    ],
)
def test_currencies(text, document, locale, currency):
    assert mentions("amount", text, document, locale)[0].currency == currency


cents = st.integers(1, 10**13).map(lambda count: Decimal(count).scaleb(-2))


@given(cents)
def test_any_amount_in_capitals_reads_back(amount):
    assert readings("amount", in_capitals(amount)) == [str(amount)]


@given(cents, st.sampled_from([",.", ".,", "'.", " ,"]))
def test_any_amount_reads_back_with_no_locale_given(amount, separators):
    text = f"{amount:,}".translate(str.maketrans(",.", separators))
    assert readings("amount", text) == [str(amount)]


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-21",
        "2025/3/21",
        "21/03/2025",
        "03/21/2025",
        "21.3.2025",
        "21-03-202511:20",
        "20250321",
        "21 March 2025",
        "March 21st, 2025",
        "21-MAR-25",
        "21Mar2025",
        "2025 Mar 21",
        "the 21st day of March, 2025",
        "the twenty-first of March 2025",
        "2025年3月21日",
        "2025 年 03 月 21 日",
        "二〇二五年三月二十一日",
        "贰零贰伍年零叁月贰拾壹日",
    ],
)
def test_dates(text):
    assert readings("date", text) == ["2025-03-21"]


@pytest.mark.parametrize("text", ["31/02/2025", "555-010-1234", "1.2.3", "March 2025", "10.0.0.12"])
def test_what_is_no_date(text):
    assert readings("date", text) == []


def test_no_date_order_is_assumed():
    page = "03/04/2025 2023-12-06 18.11.17 1st May 2024"
    assert [found.readings for found in mentions("date", page)] == [
        ("2025-03-04", "2025-04-03"),
        ("2023-12-06",),
        ("2017-11-18", "2018-11-17"),
        ("2024-05-01",),
    ]


@pytest.mark.parametrize(
    ("document", "locale", "expected"),
    [
        ("Due 25/04/2025", None, ["2025-04-03"]),
        ("Due 04/25/2025", "en_GB", ["2025-03-04"]),
        ("25/04/2025 04/25/2025", None, ["2025-03-04", "2025-04-03"]),
        ("", "en_GB", ["2025-04-03"]),
        ("", "en_US", ["2025-03-04"]),
        ("", "en", ["2025-03-04", "2025-04-03"]),
        ("", "zh_CN", ["2025-03-04", "2025-04-03"]),
    ],
)
def test_the_document_or_the_locale_settles_a_date(document, locale, expected):
    assert readings("date", "03/04/2025", document, locale) == expected


@given(
    st.dates(date(1970, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["en_US", "en_GB", "de_DE", "fr_FR", "zh_CN"]),
    st.sampled_from(["short", "medium", "long"]),
)
def test_any_date_reads_back_in_its_locale(day, locale, width):
    assert readings("date", format_date(day, width, locale), locale=locale) == [str(day)]


@given(st.text("0123456789.,-/() $¥元万壹拾角年月日'O\n\t٣²", max_size=30))
def test_any_text_gives_well_formed_values(text):
    assert all(Decimal(reading).is_finite() for reading in readings("amount", text))
    assert all(date.fromisoformat(reading) for reading in readings("date", text))

"""European spellings, and the locale that a document shows."""

import re

import pytest

from appliance.fields.values.reader import Values
from tests.support.typed_pages import INVOICE, fields_of


def readings(kind, text, document=""):
    found = Values(f"{text}\n{document}", None).find(kind, text)
    return [reading for mention in found for reading in mention.readings]


@pytest.mark.parametrize(
    ("text", "document"),
    [
        ("1. März 2024", ""),
        ("1. Marz 2024", ""),
        ("1er mars 2024", ""),
        ("1 maart 2024", ""),
        ("1 de marzo de 2024", ""),
        ("1o de março de 2024", ""),
        ("1 mrt. 2024", "Factuur, bedrag en btw"),
        ("01Mar'24", ""),
    ],
)
def test_months_by_name(text, document):
    assert readings("date", text, document) == ["2024-03-01"]


def test_a_tills_misread_july_runs_into_its_day():
    assert readings("date", "Ju119'14 12:36PM") == ["2014-07-19"]


def test_a_weekday_across_a_gap_settles_the_order():
    assert readings("date", "Mon\t03/07/2017") == ["2017-07-03"]


def test_a_short_month_counts_only_in_its_language():
    assert readings("date", "10 set 2024", "Fattura, importo totale") == ["2024-09-10"]
    assert readings("date", "10 set 2024") == []


@pytest.mark.parametrize(
    ("document", "days"),
    [
        ("Rechnung, Betrag, MwSt", ["2024-04-03"]),
        ("Facture, montant TTC", ["2024-04-03"]),
        ("Total £12.00", ["2024-04-03"]),
        ("Total 12.00 EUR", ["2024-04-03"]),
        ("Tel +353 1 234 5678", ["2024-04-03"]),
        ("ABN 51 824 753 556, total $4.00", ["2024-04-03"]),
        ("Joliet, IL 60433", ["2024-03-04"]),
        ("(312) 555-0101 Total $4.00", ["2024-03-04"]),
        ("Total $4.00", ["2024-03-04", "2024-04-03"]),
        ("Boston, MA 02199. Bill to DE355369209", ["2024-03-04", "2024-04-03"]),
        ("Bill to DE355369209. Total $4.00", ["2024-03-04", "2024-04-03"]),
        ("Toronto M5V 2T6 (416) 555-0101 Total $4.00", ["2024-03-04", "2024-04-03"]),
        ("Factura, fecha, importe. Miami, FL 33101", ["2024-03-04"]),
        ("", ["2024-03-04", "2024-04-03"]),
    ],
)
def test_the_order_of_a_date_follows_the_country_where_only_one_order_shows(document, days):
    assert readings("date", "03/04/2024", document) == days


def test_a_country_settles_the_decimal_mark_only_if_the_language_agrees():
    assert readings("amount", "1.234", "Rechnung, Betrag, MwSt") == ["1234"]
    assert readings("amount", "1.234", "Tel +49 30 1234567") == ["1.234", "1234"]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("iban", "IBAN DE89 3704 0044 0532 0130 00 BIC COBADEFF", "DE89370400440532013000"),
        ("iban", "IBANNL91ABNA0417164300", "NL91ABNA0417164300"),
        ("tax_id", "USt-IdNr. DE 136 695 976 12345 Berlin", "DE136695976"),
        ("tax_id", "btw NL004495445B01", "NL004495445B01"),
        ("tax_id", "UID ATU13585627", "ATU13585627"),
        ("tax_id", "TVA FR 40 303 265 045", "FR40303265045"),
        ("tax_id", "CIF ESB58378431", "ESB58378431"),
        ("tax_id", "CHE-107.787.577 MWST", "CHE107787577"),
        ("tax_id", "CNPJ 16.727.230/0001-97", "16727230000197"),
        ("tax_id", "税号:91110000600037341L", "91110000600037341L"),
    ],
)
def test_check_digits_confirm_an_identifier_and_catch_a_misread_one(kind, text, value):
    (found,) = Values(text, None).find(kind, text)
    assert (found.readings, found.checked, found.doubt) == ((value,), True, None)
    place = [digit.start() for digit in re.finditer(r"\d", text)][4]
    misread = f"{text[:place]}{(int(text[place]) + 1) % 10}{text[place + 1 :]}"
    (found,) = Values(misread, None).find(kind, misread)
    assert (found.checked, found.doubt) == (False, "its check digits do not hold")


def test_a_tax_number_of_no_known_form_needs_a_label():
    (found,) = Values("", None).find("tax_id", "Steuernummer 044/241/60103 vom 01.02.2024")
    assert (found.readings, found.bare) == (("04424160103",), True)


@pytest.mark.parametrize(
    "name",
    [
        "Müller GmbH & Co. KG",
        "Dupont SAS",
        "De Vries B.V.",
        "García S.L.",
        "Rossi S.r.l.",
        "Silva, Lda",
    ],
)
def test_european_legal_forms_end_a_name(name):
    assert readings("name", f"{name} Hauptstraße 1") == [name]


@pytest.mark.parametrize(
    ("total", "remark", "currency"),
    [
        ("120.00", "Currency: USD\nRegistered capital £10,000", None),
        ("120.00", "All amounts are in US dollars.\nA returned cheque costs £25", None),
        ("120.00", "Currency: USD", "USD"),
        ("$120.00", "All prices in CAD\nA wire from abroad costs USD 15.00", "CAD"),
        ("CA$120.00", "A wire from abroad costs USD 15.00", "CAD"),
        ("£120.00", "Prices in EUR on request", "GBP"),
    ],
)
def test_a_currency_that_is_only_mentioned_yields_to_the_declared_one(total, remark, currency):
    assert fields_of(INVOICE.replace("£120.00", total) + remark)["total"].currency == currency


@pytest.mark.parametrize(
    ("written", "readings", "currency"),
    [
        ("120,- €", ("120",), "EUR"),
        ("1.200,-- CHF", ("1200",), "CHF"),
        ("120€50", ("120.50",), "EUR"),
        ("€ 120,00 -/-", ("-120.00",), "EUR"),
        ("€ 12,50 m", ("12.50", "12500000.00"), "EUR"),
    ],
)
def test_amounts_as_europe_writes_them(written, readings, currency):
    [amount] = Values("13,50", None).find("amount", written)
    assert (amount.readings, amount.currency, amount.bare) == (readings, currency, False)

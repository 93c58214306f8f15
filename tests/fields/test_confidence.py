"""Confidence follows the evidence, and a site sets how much of it `ok` needs."""

import tracemalloc

import msgspec
import pytest

from appliance.fields import extract, read_fields, text
from appliance.fields.catalogue import find_profile
from appliance.fields.hints import Hint
from appliance.fields.text import DocumentText
from appliance.options import Options
from appliance.text.styles import apply_styles
from tests.support.typed_pages import INVOICE, sure, typed

SUMS = "Subtotal  10.00\nVAT 20%  2.00\nTotal  12.00"


def total_of(printed, legibility, **options):
    page = typed(printed)
    next(b.lines[0].words[0] for b in page.blocks if b.text == "12.00").confidence = legibility
    return extract([page], Options(fields="invoice", **options))[0]["total"]


def test_confidence_rises_with_legibility_and_with_a_sum():
    alone = [total_of("Total  12.00", legibility).confidence for legibility in (0.3, 0.6, 0.99)]
    assert alone == sorted(set(alone))
    assert total_of(SUMS, 0.6).confidence > alone[1]


def test_a_lower_error_rate_asks_for_more_confidence():
    lax, strict = (total_of("Total  12.00", 0.75, error_rate=rate) for rate in (0.2, 0.001))
    assert (lax.status, strict.status) == ("ok", "doubtful")
    assert lax.confidence == strict.confidence


@pytest.mark.parametrize("rate", [0, 1, 5, -0.1])
def test_an_error_rate_is_a_share(rate):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"error_rate": rate}, Options)


def test_explain_names_the_evidence_and_the_runners_up():
    assert total_of(SUMS, 0.99).why == []
    why = total_of(SUMS, 0.99, explain=True).why
    assert "a check holds" in why and any("label" in line for line in why)
    assert any(line.startswith("passed over: 10.00") for line in why)


def test_a_struck_amount_is_no_candidate():
    page = typed("Total  150.00  120.00")
    next(b.lines[0].words[0] for b in page.blocks if b.text == "150.00").struck = True
    apply_styles(page.blocks)
    total = extract([page], Options(fields="invoice", explain=True))[0]["total"]
    assert total.value == "120.00" and "150" not in str(total.why)


def test_a_hint_settles_a_name_and_finds_a_value_that_has_no_label():
    profile = find_profile("invoice")
    read = DocumentText.read(
        [typed("Thanks from lnkwell and friends\n\nTel  K-7731")], profile, None
    )
    hints = [
        Hint("seller", "it is listed", "Inkwell Paper Ltd", read.rows[0][12:19], odds=1e4),
        Hint("number", "it is here", passage=read.rows[1].phrases[1], odds=1e4),
    ]
    fields, _ = read_fields(read, profile, Options(explain=True), hints)
    assert sure(fields) == {"seller": "Inkwell Paper Ltd", "number": "K-7731"}
    assert fields["seller"].raw == "lnkwell" and "it is listed" in fields["seller"].why


def test_ten_thousand_pages_take_no_more_memory_than_those_that_are_searched(monkeypatch):
    monkeypatch.setattr(text, "FIRST_PAGES", 8)
    monkeypatch.setattr(text, "LAST_PAGES", 2)
    page, peaks = typed(INVOICE), []
    for count in (10, 10, 10_000):
        pages = (msgspec.structs.replace(page, index=index) for index in range(count))
        tracemalloc.start()
        fields, _ = extract(pages, Options(fields="invoice"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
    assert fields["total"].value and not sure(fields)
    assert "pages were searched" in fields["total"].reason

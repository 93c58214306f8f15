"""Tax by rate."""

import pytest

from tests.support.typed_pages import INVOICE, summary_of, sure

BOTH = [
    {"rate": "7", "base": "100.00", "amount": "7.00"},
    {"rate": "19", "base": "200.00", "amount": "38.00"},
]
SUMS = "\nSubtotal           300.00\nTotal tax           45.00\nTotal              345.00"


def taxes_of(text):
    return [sure(row) for row in summary_of(text).taxes]


@pytest.mark.parametrize(
    "text",
    [
        "VAT 7% on 100.00      7.00\nVAT 19% on 200.00    38.00",
        "Rate    Net     VAT    Gross\n7,0  100.00    7.00   107.00\n19   200.00   38.00   238.00",
        "Skonto 2% 345.00  6.90\nA   7 %    7.00  100.00\nB  19 %   38.00  200.00",
        """Item      Amount   Rate   Tax amount
Tea       100.00     7%         7.00
Cups      150.00    19%        28.50
Pot        50.00    19%         9.50""",
    ],
)
def test_each_rate_has_its_base_and_amount(text):
    assert taxes_of(text + SUMS) == BOTH


def test_a_rate_may_have_no_base():
    assert taxes_of(INVOICE) == [{"rate": "20", "amount": "20.00"}]


def test_rates_that_do_not_come_to_the_tax_are_in_doubt():
    assert taxes_of("VAT 7%      7.00\nVAT 19%    33.00" + SUMS) == [{}, {}]


def test_a_discount_is_no_tax():
    assert taxes_of("Discount 10% of 300.00     30.00\nTotal     270.00") == []


def test_rates_with_no_printed_sum_give_the_tax():
    rates = "VAT 19%            15.20\n                      VAT 7%              1.40"
    summary = summary_of(
        INVOICE.replace("VAT 20%            20.00", rates).replace("120.0", "116.6")
    )
    assert [sure(row).get("amount") for row in summary.taxes] == ["15.20", "1.40"]
    assert sure(summary.fields)["tax"] == "16.60"


def test_a_rate_is_not_borne_out_by_a_doubtful_tax_that_is_the_same_figure():
    assert taxes_of(INVOICE.replace("20%            20.00", "20%            26.00")) == [{}]

import pytest

from tests.support.mail import STATEMENT
from tests.support.typed_pages import summary_of, sure

CARD = """
Kestrel Credit Card
Statement date    Payment due date    Credit limit    Minimum payment
01/07/2025        24/07/2025          $5,000.00       $50.00

Trans date   Post date   Description                      Amount (USD)
                         Previous balance                       400.00
06/02        06/03       PAYMENT - THANK YOU                 400.00 CR
06/14        06/15       HOTEL LUMIERE  EUR 100.00              108.20
06/20        06/21       REFUND BOOKS                          (12.00)
06/28        06/28       FUEL STOP 24                            51.30
                         Subtotal                               147.50
                         New balance                            147.50
"""
SECTIONS = """
Checking Summary    March 1, 2025 through March 31, 2025
Beginning balance            $500.00
Ending balance             $1,229.75

Deposits and additions
Date     Description                 Amount
03/03    Payroll Acme             $1,000.00
Total deposits and additions      $1,000.00

Electronic withdrawals
Date     Description                 Amount
03/05    Rent                        250.00
03/19    Phone                        20.25

Daily ending balance
Date     Amount
03/03    1,500.00
03/05    1,250.00
"""
NEWEST_FIRST_UNSIGNED = """
Opening balance 100.00      Closing balance 95.00
Date          Details        Amount      Balance
2025-03-09    Grocer          30.00        95.00
2025-03-05    Refund          45.00       125.00
2025-03-02    Fuel            20.00        80.00
"""
NO_HEADING = """
Opening balance: 100.00
2 Mar 2025    Fuel           -120.00
5 Mar 2025    Refund            5.00
Closing balance: 15.00 DR
"""
GERMAN = """
Kontoauszug 3/2025 vom 31.03.2025
Buchung    Vorgang                       Betrag
           Alter Kontostand          1.000,00 H
03.03.     Lastschrift Stadtwerke       80,50 S
           Abschlag März
17.03.     Gutschrift Lohn           2.100,00 H
           Neuer Kontostand          3.019,50 H
"""
CHINESE = """
个人账户对账单
期初余额：1,000.00        期末余额：3,880.00
交易日期          摘要          支出            存入            余额
2025-03-03    消费        120.00        0.00          880.00
2025-03-10    工资        0.00          3,000.00      3,880.00
"""
TYPED_ROWS = """
Opening Balance     Total Debits     Closing Balance
$100.00             $20.00           $125.00

Date          Description      Type        Amount
2025-03-02    Fuel             Debit        20.00
2025-03-05
              Refund           Credit       45.00
"""
WRAPPED_HEADING = """
Opening balance 100.00      Closing balance 125.00
Date          Description      Withdrawal Amt.   Deposit Amt.   Closing Balance
2025-03-02    Fuel                       20.00                            80.00
2025-03-05    Refund                                    45.00            125.00
"""
DEBIT_AMOUNT = """
Opening balance 100.00      Closing balance 125.00
Date          Description      Debit amount   Credit amount
2025-03-02    Fuel                    20.00
2025-03-05    Refund                                  45.00
"""


def read(*texts):
    return summary_of(*texts, profile="bank_statement")


def column(summary, name):
    return [item[name].value for item in summary.line_items]


@pytest.mark.parametrize(
    ("text", "opening", "amounts", "closing"),
    [
        (STATEMENT, "1000.00", "-40.00 1200.00 -200.00 -249.50", "1710.50"),
        (CARD, "-400.00", "400.00 -108.20 12.00 -51.30", "-147.50"),
        (SECTIONS, "500.00", "1000.00 -250.00 -20.25", "1229.75"),
        (NEWEST_FIRST_UNSIGNED, "100.00", "-30.00 45.00 -20.00", "95.00"),
        (NO_HEADING, "100.00", "-120.00 5.00", "-15.00"),
        (GERMAN, "1000.00", "-80.50 2100.00", "3019.50"),
        (CHINESE, "1000.00", "-120.00 3000.00", "3880.00"),
        (TYPED_ROWS, "100.00", "-20.00 45.00", "125.00"),
        (WRAPPED_HEADING, "100.00", "-20.00 45.00", "125.00"),
        (DEBIT_AMOUNT, "100.00", "-20.00 45.00", "125.00"),
    ],
    ids=range(10),
)
def test_money_out_and_balances_owed_are_negative(text, opening, amounts, closing):
    summary = read(text)
    assert column(summary, "amount") == amounts.split()
    values = sure(summary.fields)
    assert (values["opening_balance"], values["closing_balance"]) == (opening, closing)
    assert summary.verdict == "accepted"


def test_dates_take_the_statements_year_and_descriptions_wrap():
    assert column(read(STATEMENT), "date") == [
        "2024-12-16",
        "2024-12-20",
        "2024-12-20",
        "2025-01-03",
    ]
    assert read(STATEMENT).fields["account"].value == "1234 5678"
    assert column(read(GERMAN), "description")[0] == "Lastschrift Stadtwerke Abschlag März"


def test_transactions_go_on_over_pages_past_the_carried_balance():
    *head, atm, transfer = STATEMENT.strip().splitlines()
    carried = "          Balance {} forward" + " " * 29 + "1,960.00"
    first = "\n".join([*head, atm, carried.format("carried"), "Page 1 of 2"])
    summary = read(first, "\n".join([carried.format("brought"), transfer, "Page 2 of 2"]))
    assert (len(summary.line_items), summary.verdict) == (4, "accepted")
    assert not sure(read(first).fields).keys() & {"opening_balance", "closing_balance"}


def test_a_misread_amount_is_doubted_with_those_that_share_its_balance():
    summary = read(STATEMENT.replace(" 200.00", " 260.00"))
    statuses = [item["amount"].status for item in summary.line_items]
    assert statuses == ["ok", "doubtful", "doubtful", "ok"]
    assert (summary.fields["closing_balance"].status, summary.verdict) == ("doubtful", "review")


def test_a_misread_running_balance_holds_nothing_up():
    summary = read(STATEMENT.replace("1,960.00", "1,980.00"))
    assert (summary.line_items[2]["balance"].status, summary.verdict) == ("doubtful", "accepted")


def test_signs_that_could_go_either_way_are_not_ok():
    text = NO_HEADING.replace("-120.00", "   5.00").replace("15.00 DR", "100.00")
    assert [item["amount"].status for item in read(text).line_items] == ["doubtful"] * 2


def test_transactions_beyond_the_closing_balance_are_reported():
    summary = read(STATEMENT + "15 Jan    Pending card payment          10.00\n")
    assert len(summary.line_items) == 4
    assert [reason.code for reason in summary.reasons] == ["items_left_out"]


def test_balances_that_are_not_named_are_guesses():
    fields = read(STATEMENT.replace("Opening balance", "A").replace("Closing balance", "B")).fields
    guesses = [(fields[n].value, fields[n].status) for n in ("opening_balance", "closing_balance")]
    assert guesses == [("1000.00", "doubtful"), ("1710.50", "doubtful")]


@pytest.mark.parametrize("text", ["", "Kestrel Bank plc", "Closing balance", "1 Jan\n0.00"])
def test_what_is_no_statement_is_not_accepted(text):
    assert read(text).verdict != "accepted"

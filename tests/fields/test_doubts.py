"""Writing that looks like a plain value and is not one: it is read rightly, or it is not `ok`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.document import Block, Page
from appliance.fields import extract
from appliance.options import Options
from benchmarks.fields.scoring import is_right
from benchmarks.fields.sketches import LAYOUTS, layouts_in
from tests.support.typed_pages import fields_of, sure, typed, values


@pytest.mark.parametrize(
    ("text", "value", "currency"),
    [
        ("Contract price: $1.25m", "1250000.00", "$"),
        ("Contract price: USD 1.25 Million", "1250000.00", "USD"),
        ("Contract value: INR 5.50 lakh", "550000.00", "INR"),
        ("合同金额：1.20百万元", "1200000.00", "CNY"),
        ("合同金额：壹佰贰拾伍万美元", "1250000.00", "USD"),
        ("合同金额：港币壹万元整", "10000.00", "HKD"),
        ("Contract value: EUR 1,25 Mio.", "1250000.00", "EUR"),
        ("Contract price: US Dollars Two Hundred and Cents Fifty Only", "200.50", "USD"),
        ("Contract price: $200.50 (two hundred dollars fifty cents)", "200.50", "$"),
        ("合同金额：壹万元整（10,000.00元），已含税费。", "10000.00", "CNY"),
        ("Contract price: £900.00 plus VAT", "900.00", "GBP"),
    ],
)
def test_scales_and_currencies_belong_to_the_amount(text, value, currency):
    amount = fields_of(text, "contract")["amount"]
    assert (amount.status, amount.value, amount.currency) == ("ok", value, currency)


@pytest.mark.parametrize(
    "text",
    [
        "Contract price: $500.00 per month",
        "合同金额：5,000.00元/月",
        "A deposit of 10% of the Contract Price ($5,000.00) is due.",
        "The Buyer pays 30% of the contract price, $3,000.00, on signing.",
        "单位：万元\n合同金额：125.00",
        "All amounts in thousands of USD\nContract value: 1,250.00",
        "Contract price: $5,000.00 plus $700.00 for delivery",
        "The contract price of $10,000.00 is changed to $12,000.00.",
        "Contract price: $12,500.O0",
        "Contract price: $53..06",
        "Contract price: $125.0",
        "合同金额：12万5千元",
        "合同金额：¥1，250。50",
        "合同金额：10万元至15万元",
        "合同金额：5000元×12个月",
        "合同金额：1亿2000万元",
        "合同金额：12.50（万元）",
        "合同金额为10000元，现调整为12000元。",
        "合同金额：¥12,000.00\n大写：壹万元整",
        "乙方应支付违约金，共计5000元。",
        "Contract price: £500.00 pcm",
        "Contract price: USD 1.25\nmillion",
        "合同金额：12.50\n万元",
        "The total rent is $10,000.00, payable monthly.",
        "合同金额为10000元，每月支付一次。",
        "Contract price (per month): $5,000.00",
        "Contract price: $5,000.00 + $700.00",
        "Contract value (USD m): 1.25",
        "Contract value: $1.25B",
        "Contract value: INR 1.25 Cr",
        "Contract price: 100 dollars and 50 cents",
        "Contract price: USD 12,000.00 (US Dollars Ten Thousand Only)",
    ],
)
def test_a_rate_a_part_or_a_broken_figure_is_no_sure_price(text):
    assert "amount" not in sure(fields_of(text, "contract"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("total", "Charges  120.00\nDeposit  50.00\nAmount due  70.00"),
        ("total", "Previous balance  50.00\nNew charges  120.00\nTotal due  170.00"),
        ("total", "Total  100.00\nVAT 20%  20.00"),
        ("total", "合计  ¥100.00  ¥13.00"),
        ("total", "Total  45.00 kg"),
        ("total", "Free shipping when the total is $50.00 or more"),
        ("total", "Total  20.00 pcs"),
        ("total", "Total (this page)  20.00"),
        ("total", "Total  100.00 + VAT"),
        ("total", "Total  120.00  CR"),
        ("total", "Total  120.00)"),
        ("total", "Total  —120.00"),
        ("total", "Total  ¥12,500-"),
        ("total", "Total  $1,234  56"),
        ("total", "Total  100.00\nDiscount  20.00\nTo settle  80.00"),
        ("total", "Total  100.00\nLess 20%  20.00\nNet payable  80.00"),
        ("total", "Page 1 of 2\nTotal  100.00"),
        ("total", "Item    Amount\nBolts   100.00\nTotal   100.00\nPlease remit  105.00"),
        ("total", "Total-120.00"),
        ("total", "合计-120.00元"),
        ("total", "Total: -120.00-"),
        ("total", "Net  1,000.00\nVAT  120.00\nTotal  1,180.00"),
        ("total", "Total  500.00\nUnpaid invoices\nInvoice total  250.00"),
        ("total", "Total (120.00)"),
        ("total", "Total  120.00\nVAT  20.00\nNotes  140.00"),
        ("number", "Our ref: YB/1527\nStatement of charges no. 17358458"),
        ("tax", "Sales tax  9.00\nSales tax  3.00"),
        ("tax", "State tax  9.00\nSales tax  3.00"),
        ("date", "CREDIT NOTE\nDate: 21 March 2025\nFor no. 4411, invoice date 5 January 2025"),
        ("date", "日期：2025年3月21日\n对应发票号码：12269558  开票日期：2025年1月5日"),
        ("date", "开票日期：2025年5月6日 星期一"),
        ("number", "CREDIT NOTE\nCN-0042\nInvoice No: 4411"),
        ("number", "Invoice 2025"),
        ("number", "Invoice EUR 7.295,62"),
        ("tax", "VAT (%)  20.00"),
        ("tax", "Tax %:  8.25"),
        ("tax", "VAT  123 456 789"),
        ("tax", "VAT 20% of 100.00"),
        ("tax", "Price incl. VAT  120.00"),
        ("tax", "GST  5.00\nPST  8.00"),
        ("number", "Invoice No: INV-2025-\n001"),
        ("due_date", "Pay by 1 March 2025 for a 2% discount"),
        ("date", "Date: 1 March 2025 - 31 March 2025"),
        ("date", "Date: March 12, 10 am"),
        ("date", "Date: 2025-03-1 2"),
        ("date", "Date: 31/12/2O25"),
        ("date", "Date: 5 May 20 25"),
        ("number", "Invoice No: AB12 CD34"),
    ],
)
def test_an_invoices_look_alikes_are_not_ok(name, text):
    assert name not in sure(fields_of(text, locale="en_GB"))


@pytest.mark.parametrize("amount", ["\u2010120.00", "\u2011120.00", "USD (120.00)"])
def test_a_credit_keeps_its_sign(amount):
    assert sure(fields_of(f"Total  {amount}")) == {"total": "-120.00"}


@pytest.mark.parametrize(
    ("text", "locale", "day"),
    [
        ("Date: 03-04-25\nSort code: 12-31-25", "en_GB", "2025-04-03"),
        ("Date: 03-04-25\nBranch 12-31-45", "en_GB", None),
        ("Date (DD/MM/YYYY): 03/04/2025", "en_US", "2025-04-03"),
        ("Date: 03/04/2025\nDue date: 25/04/25", "en_US", None),
        ("Date: 03.04.2025", "en_US", None),
        ("Date: Thu, 03/04/2025", None, "2025-04-03"),
        ("Date: Thursday 03/04/2025", "en_US", None),
    ],
)
def test_only_real_dates_tell_the_order_and_they_outrank_the_locale(text, locale, day):
    assert sure(fields_of(text, locale=locale)).get("date") == day


@pytest.mark.parametrize("text", ["SUB  TOTAL  10.00", "TAX  TOTAL  2.50"])
def test_a_tills_other_sums_are_no_sure_total(text):
    assert "total" not in sure(fields_of(text, "receipt"))


def test_a_total_that_is_only_the_net_gives_way_to_the_sum():
    assert values(fields_of("Total  100.00\nVAT 20%  20.00\nYou owe  120.00"))["total"] == "120.00"


def test_an_item_with_a_misread_amount_is_kept_and_not_ok():
    text = "Item      Amount\nBolts     1.2B4.00\nNuts      125.0\nPins      3.00"
    _, items = extract([typed(text)], Options(fields="invoice"))
    assert [(item["description"].value, item["amount"].status) for item in items] == [
        ("Bolts", "missing"),
        ("Nuts", "doubtful"),
        ("Pins", "ok"),
    ]


def test_a_lost_page_puts_the_amounts_in_doubt():
    pages = [
        typed("Invoice No: A-1001\nSubtotal  10.00\nVAT  2.00\nTotal  12.00"),
        Page(1, "error"),
    ]
    fields, _ = extract(pages, Options(fields="invoice"))
    assert sure(fields) == {"number": "A-1001"} and fields["total"].value == "12.00"


def test_a_supplement_is_not_dated_by_the_contract_that_it_amends():
    text = "双方曾于2024年10月23日订立原合同。\n\n日期：2024年11月30日"
    assert fields_of(text, "contract")["date"].value == "2024-11-30"


def test_a_contract_signed_on_two_days_has_no_sure_date():
    text = "Signed on 15 March 2024 by the Seller and on 20 March 2024 by the Buyer"
    assert "date" not in sure(fields_of(text, "contract"))


@pytest.mark.parametrize(
    "text",
    [
        "Credit note no: A-77\nCredit note date: 5 May 2025\n"
        "Invoice no: 4411\nInvoice date: 1 April 2025",
        "Invoice no: A-77\nInvoice date: 5 May 2025\nCredit notes are issued on request.",
    ],
)
def test_a_documents_own_labels_outrank_those_that_it_quotes(text):
    assert sure(fields_of(text)).get("number", "A-77") == "A-77"
    assert fields_of(text)["date"].value == "2025-05-05"


def test_a_label_may_wrap_over_its_column():
    text = "Due           Invoice\nDate          Date\n5 May 2025    2 April 2025"
    assert values(fields_of(text)).items() >= {("due_date", "2025-05-05"), ("date", "2025-04-02")}


def test_a_vat_invoices_qr_code_confirms_or_disputes_the_print():
    page = typed("发票号码：12269558\n开票日期：2016年06月13日\n合计  ¥2987.18  ¥507.82")
    blurred = next(b.lines[0].words[0] for b in page.blocks if b.text == "¥2987.18")
    blurred.doubtful = True
    text = "01,01,4400154130,12269558,2987.18,20160612,,F092,"
    page.blocks.append(Block("barcode", (700, 0, 800, 100), text, 1.0))
    fields, _ = extract([page], Options(fields="invoice"))
    assert sure(fields).items() >= {"number": "12269558", "subtotal": "2987.18"}.items()
    assert "total" not in sure(fields)
    assert fields["number"].bbox[2] < 700
    assert fields["date"].candidates == ["2016-06-13", "2016-06-12"]


def test_on_layouts_that_it_never_saw_the_network_is_mostly_right_and_seldom_wrong_and_ok():
    outcomes = []
    for path in sorted(LAYOUTS.glob("development/*")):
        for seed, layout in list(enumerate(layouts_in(path)))[::2]:
            sample = layout.draw(seed)
            fields, _ = extract([sample.page()], Options(fields=sample.kind, locale=sample.locale))
            for name, truth in sample.fields.items():
                right = name in fields and is_right(fields[name], truth)
                outcomes.append((right, name in sure(fields)))
    assert sum(right for right, _ in outcomes) >= 0.9 * len(outcomes)
    assert outcomes.count((False, True)) <= 0.015 * len(outcomes)


PIECES = (
    "Total|Subtotal|VAT 20%|Paid|Item|Qty|Amount|Date|Invoice No|甲方：|合计|/|"
    "10.00|2.00|12.00|1.200|(2.00)|0.00|壹拾贰元整|5 May 2025|Depot Nine Ltd|A-10012"
)


@given(st.lists(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=4), max_size=8))
def test_any_jumble_of_labels_and_values_gets_a_verdict(rows):
    for profile in "invoice", "receipt", "contract":
        for field in fields_of("\n".join("  ".join(row) for row in rows), profile).values():
            assert (field.value is None) == (field.status in ("missing", "ambiguous"))
            assert (field.reason is None) == (field.status == "ok")

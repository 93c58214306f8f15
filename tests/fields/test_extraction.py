"""Fields from pages typed out as text, and from the generator's truth."""

import re

import msgspec
import numpy as np
import pytest

from appliance.document import Page
from appliance.errors import BadOptionsError
from appliance.fields import check_options, extract, use_profile_file
from appliance.geometry.transform import move_parts
from appliance.options import Options
from appliance.profile_files import SITE_FOLDER_VARIABLE
from export.synthetic import generate
from tests.support.typed_pages import fields_of, sure, typed, values


def extracted(sample, page):
    return extract([page], Options(fields=sample.kind.removeprefix("vat_"), locale=sample.locale))


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv(SITE_FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setenv("PAGEBOX_FIELD_PROFILE_FILE", "")
    return tmp_path


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("kind", ["invoice", "vat_invoice", "receipt", "contract"])
def test_a_faultless_reading_gives_every_field(kind, language):
    for seed in range(5):
        sample = generate(kind, seed, language)
        fields, items = extracted(sample, sample.page())
        assert sample.fields.items() <= values(fields).items()
        assert len(sample.fields.keys() - sure(fields).keys()) <= 1
        assert len(items) == len(sample.line_items)
        for item, truth in zip(items, sample.line_items, strict=True):
            assert truth.items() <= sure(item).items()


@pytest.mark.parametrize("degrees", [7, 97, 180])
def test_a_turned_page_gives_the_same_fields_in_the_clients_frame(degrees):
    sample = generate("invoice", 1)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, -sin, 2000], [sin, cos, 2000], [0, 0, 1]])
    blocks = move_parts(sample.blocks, turn)
    fields, _ = extracted(sample, Page(0, "ok", transform=turn.tolist(), blocks=blocks))
    assert sample.fields.items() <= sure(fields).items()
    words = [word for block in blocks for line in block.lines for word in line.words]
    assert fields["number"].bbox == next(w.bbox for w in words if w.text == sample.fields["number"])


@pytest.mark.parametrize("kind", ["invoice", "contract"])
def test_blocks_without_lines_are_enough(kind):
    for seed in range(5):
        sample = generate(kind, seed)
        blocks = [msgspec.structs.replace(block, lines=[]) for block in sample.blocks]
        fields, items = extracted(sample, Page(0, "ok", blocks=blocks))
        assert sample.fields.items() <= values(fields).items()
        assert len(items) == len(sample.line_items)


def test_a_numbers_letters_are_no_part_of_its_label():
    assert sure(fields_of("Invoice INV-2041\n\nTotal  12.00"))["number"] == "INV-2041"


def test_the_margins_are_searched():
    page = typed("Invoice No: A-1001\n\n\nTotal  12.00")
    for block in page.blocks:
        block.type = "header" if "A-1001" in block.text else "footer"
    assert sure(extract([page], Options(fields="invoice"))[0]) == {
        "number": "A-1001",
        "total": "12.00",
    }


def test_labels_pair_by_position():
    fields = fields_of("""
Bill To:                Ship To:              Invoice #     Due Date
Inkwell Paper Ltd       Depot Nine Ltd        A-1001        5 May 2025

Delivery Date           1 April 2025
Date                    2 April 2025
""")
    assert sure(fields) == {
        "buyer": "Inkwell Paper Ltd",
        "number": "A-1001",
        "due_date": "2025-05-05",
        "date": "2025-04-02",
    }
    assert fields["total"].status == "missing" and "tax" not in fields


def test_a_chinese_label_may_be_spread_over_its_cell():
    fields = fields_of("名   称：纸鹤物流有限公司\n\n\n名   称：墨鲸印务有限公司")
    assert sure(fields) == {"buyer": "纸鹤物流有限公司", "seller": "墨鲸印务有限公司"}


def test_a_field_has_its_raw_text_and_place():
    total = fields_of("\n价税合计：￥１，２３４.５６")["total"]
    assert (total.value, total.raw, total.currency) == ("1234.56", "￥１，２３４.５６", "CNY")
    assert (total.page, total.bbox) == (0, (50, 0, 140, 17))


def test_an_ambiguous_date_has_candidates_and_no_value():
    field = fields_of("Date: 03/04/2025")["date"]
    assert (field.status, field.value) == ("ambiguous", None)
    assert (field.raw, field.candidates) == ("03/04/2025", ["2025-03-04", "2025-04-03"])
    assert sure(fields_of("Date: 03/04/2025", locale="en-GB")) == {"date": "2025-04-03"}


@pytest.mark.parametrize("change", [{"doubtful": True}, {"confidence": 0.5}])
def test_an_unsure_word_that_nothing_bears_out_is_not_ok(change):
    page = typed("Total  12.00")
    line = next(block.lines[0] for block in page.blocks if block.text == "12.00")
    line.words[0] = msgspec.structs.replace(line.words[0], **change)
    total = extract([page], Options(fields="invoice"))[0]["total"]
    assert (total.status, total.value) == ("doubtful", "12.00")


def test_a_sum_that_fails_puts_its_terms_in_doubt():
    fields = fields_of("Subtotal  10.00\nVAT 20%  2.00\nTotal  72.00")
    assert sure(fields) == {} and "does not come to" in fields["total"].reason


def test_a_sum_chooses_between_totals():
    text = "Total  120.00\nPaid  50.00\nBalance due  70.00"
    assert "total" not in sure(fields_of(text))
    assert (
        sure(fields_of("Subtotal  110.00\nDiscount  10.00\nVAT  20.00\n" + text))["total"]
        == "120.00"
    )


def test_a_receipts_change_settles_its_rounding():
    text = "Total  4.72\nAdjusted total  4.70\nCash  5.00\nChange  0.30"
    assert sure(fields_of(text, "receipt"))["total"] == "4.70"


@pytest.mark.parametrize(
    "text", ["Estimated total  5.00", "Total savings  5.00", "Total  5", "合计（万元）：12.50"]
)
def test_other_words_beside_a_label_keep_its_value_from_being_ok(text):
    assert fields_of(text)["total"].status == "doubtful"


def test_words_and_figures_must_agree():
    assert sure(fields_of("合同金额：壹万元整（¥10,000.00）", "contract")) == {"amount": "10000.00"}
    amount = fields_of("合同金额：壹万元整（¥70,000.00）", "contract")["amount"]
    assert (amount.status, amount.candidates) == ("ambiguous", ["10000.00", "70000.00"])


def test_a_party_named_outright_beats_the_order():
    fields = fields_of("卖方（乙方）：墨鲸印务有限公司\n买方（甲方）：纸鹤物流有限公司", "contract")
    assert values(fields) == {"party_a": "纸鹤物流有限公司", "party_b": "墨鲸印务有限公司"}


FIRST_PAGE = """
Description          Qty     Price     Amount
Tax advice             2     10.00      20.00
for the spring

Filter element
X-17                   1      5.00       {}
Carried forward                         25.00
"""
SECOND_PAGE = """
Description          Qty     Price     Amount
Brought forward                         25.00
Freight                3      1.00       3.00

                          Subtotal      28.00
"""


def test_line_items_wrap_and_run_over_pages():
    pages = [typed(FIRST_PAGE.format("5.00")), typed(SECOND_PAGE, 1)]
    fields, items = extract(pages, Options(fields="invoice"))
    assert [list(sure(item).values()) for item in items] == [
        ["Tax advice for the spring", "2", "10.00", "20.00"],
        ["Filter element", "1", "5.00", "5.00"],
        ["Freight", "3", "1.00", "3.00"],
    ]
    assert sure(fields) == {"subtotal": "28.00"} and items[2]["amount"].page == 1


def test_a_wrong_item_is_doubted():
    pages = [typed(FIRST_PAGE.format("6.00")), typed(SECOND_PAGE, 1)]
    _, items = extract(pages, Options(fields="invoice"))
    assert [item["amount"].status for item in items] == ["ok", "doubtful", "ok"]


def test_no_profile_and_no_text():
    assert extract([typed("Total 5.00")], Options()) == ({}, [])
    fields, items = extract([Page(0, "error"), Page(1, "blank")], Options(fields="contract"))
    assert {field.status for field in fields.values()} == {"missing"} and items == []


def test_the_profile_in_the_manual_works(site, request):
    manual = (request.config.rootpath / "docs" / "fields.md").read_text()
    (site / "delivery.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    text = """
Delivery note DN-2041

Article        Packed
Filters            12
Brackets           30
Pieces in all      42
"""
    fields, items = extract([typed(text)], Options(fields="delivery"))
    assert sure(fields) == {
        "number": "DN-2041",
        "pieces": "42",
    }
    assert [sure(item) for item in items] == [
        {"article": "Filters", "packed": "12"},
        {"article": "Brackets", "packed": "30"},
    ]


def test_a_profiles_name_is_never_a_path(site, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "mine.toml"
    outside.write_text(
        'version = 1\nfields.sum = {type = "amount", labels = ["paid"], position = ["left"]}'
    )
    for name in (
        str(outside),
        str(outside.with_suffix("")),
        f"../{outside.parent.name}/mine",
        "mine",
        "*",
        "",
    ):
        with pytest.raises(BadOptionsError, match="choose from bank_statement, contract, id, inv"):
            check_options(Options(fields=name))
    assert sure(fields_of("5.00  paid", use_profile_file(outside))) == {"sum": "5.00"}


@pytest.mark.parametrize("locale", ["xx_YY", "", "../en", "en_GB\0"])
def test_an_unknown_locale_is_refused(locale):
    with pytest.raises(BadOptionsError, match="such as en_GB"):
        check_options(Options(locale=locale))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("version = 2\nfields = {}", "version"),
        ("version = ", "not valid"),
        ('version = 1\nfields.a = {type = "colour", labels = ["a"]}', "colour"),
        ('version = 1\nfields.a = {type = "code", lables = ["a"]}', "lables"),
        ('version = 1\nfields.a = {type = "code"}', "needs `labels`"),
        ('version = 1\nfields.a = {type = "code", patterns = ["("]}', "not a regular expression"),
        ('version = 1\nfields.a = {type = "code", patterns = ["x"]}', "no group"),
        ('version = 1\nfields = {}\nchecks = [{sum = ["a"], equals = "b"}]', "names `a`"),
        ('version = 1\nfields = {}\nlocale = "moon"', "no locale"),
    ],
)
def test_a_faulty_profile_is_refused_with_the_cause(site, content, complaint):
    (site / "faulty.toml").write_text(content)
    with pytest.raises(BadOptionsError, match=complaint):
        check_options(Options(fields="faulty"))


def test_amounts_under_unknown_labels_are_known_by_their_sum():
    items = "Item        Qty    Price    Sum\nFilter        2     5.00   10.00\n"
    sums = "              Wares        10.00\n              {}\n              Remit        12.00"
    for tax in ("VAT           2.00", "Levy 20%      2.00", "Levy          2.00"):
        assert fields_of(items + sums.format(tax))["total"].value == "12.00"
    assert sure(fields_of(items + sums.format("VAT           2.00")))["total"] == "12.00"


def test_a_company_at_the_top_that_is_not_the_buyer_is_the_seller():
    assert sure(fields_of("Inkwell Paper Ltd\n\n\nBill to: Depot Nine Ltd")) == {
        "seller": "Inkwell Paper Ltd",
        "buyer": "Depot Nine Ltd",
    }


def test_a_label_is_known_through_a_slip_and_in_traditional_characters():
    assert sure(fields_of("Shipplng  5.00"))["shipping"] == "5.00"
    assert sure(fields_of("發票號碼：12345678")) == {"number": "12345678"}


def test_a_total_to_which_something_unknown_is_added_is_not_ok():
    items = "Item        Qty    Price    Sum\nFilter        2     5.00   10.00\n"
    total = fields_of(items + "Total  10.00\nLevy  2.00\nRemit  12.00")["total"]
    assert total.status == "doubtful" or total.value == "12.00"
    assert "total" not in sure(fields_of("合计（未税）  10.00"))

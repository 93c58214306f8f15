import pytest

from appliance.document import Cell
from export.gate.measures import character_error, exact_numbers, latex_similarity, teds
from export.gate.suites.lines import pair_by_place


def table(*rows):
    return [
        Cell(row, column, text, (0, 0, 0, 0), 1.0)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    ]


def test_a_moved_point_is_little_error_and_a_lost_number():
    pairs = [
        (
            "The mean age of the patients was 61.5 ± 5.6",
            "The mean age of the patients was 6.15 ± 5.6",
        )
    ]

    assert character_error(pairs) < 5
    assert exact_numbers(pairs) == 50


def test_a_lost_sign_loses_the_number():
    assert exact_numbers([("-12.50", "12.50")]) == 0


def test_spaces_count_in_english_and_not_in_chinese_or_latex():
    assert character_error([("to be", "tobe")]) == 20
    assert character_error([("合同 编号：7", "合同编号:7")]) == 0
    assert latex_similarity([(r"\frac{a}{b^2}", r"\frac { a } { b ^ { 2 } }")]) == 100


def test_teds_counts_cells_and_rows():
    truth = table("ab", "cd")

    assert teds(truth, truth) == 100
    assert teds(truth, table("ab", "cx")) == pytest.approx(100 * 6 / 7)
    assert teds(truth, table("ab")) == pytest.approx(100 * 4 / 7)


def test_split_lines_cost_nothing_and_lost_or_invented_ones_do():
    truth = [((0, 0, 100, 10), "one two"), ((0, 20, 100, 30), "lost")]
    read = [((55, 0, 100, 10), "two"), ((0, 0, 45, 10), "one"), ((0, 50, 9, 60), "x")]

    assert sorted(pair_by_place(truth, read)) == [("", "x"), ("lost", ""), ("one two", "one two")]

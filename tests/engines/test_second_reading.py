"""What becomes of UniRec's answers, which are scripted here."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.document import Block, Line, Word
from appliance.engines import fast
from appliance.engines.agreement import Said, reconcile
from appliance.engines.second_reading import read_again
from appliance.models.formula.crop_model import strip_marks
from appliance.models.formula.crop_reader import CropFormulaReader, bare_latex
from appliance.models.formula.html_table import parse_html_table
from appliance.models.generation.vocabulary import DecodedText
from appliance.models.loader import Models
from appliance.models.unified.doctags import TaggedText
from appliance.ocr.confidence.rating import settle_doubts
from appliance.options import Options
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from appliance.text.doubt import Doubt, doubts_of, words_in
from appliance.text.latex import tidy
from appliance.text.numbers import has_digit
from appliance.text.script import WORD
from appliance.text.table_markup import table_html
from export.synthetic import generate

PAPER = PageImage.of(np.full((200, 900), 255, np.uint8))


def reading(text, sureness=0.99, stop="end"):
    return strip_marks(DecodedText([], [], stop, text, np.full(len(text), sureness, np.float32)))


def saying(*arguments, **keys):
    return SimpleNamespace(read=lambda crops, _: [reading(*arguments, **keys) for _ in crops])


def line_of(text, unsure=()):
    words = [
        Word(word, (60 * n, 10, 60 * n + 50, 30), 0.4 if word in unsure else 0.99)
        for n, word in enumerate(WORD.findall(text))
    ]
    return Line(text, (0, 10, 60 * len(words), 30), 0.9, words)


def reread(first, unsure, second, option="text", **keys):
    line = line_of(first, unsure)
    block = Block("text", line.bbox, first, 0.9, lines=[line])
    blocks = read_again(lambda: saying(second, **keys), PAPER, [block], option)
    (block,) = settle_doubts(blocks)
    assert block.text == block.lines[0].text
    return block.text, [word.text for word in words_in(block) if word.doubtful]


@pytest.mark.parametrize(
    ("first", "unsure", "second", "text", "doubtful"),
    [
        ("Total due 61.50", ["61.50"], "Total due 61.50", "Total due 61.50", []),
        ("Total due 61.50", ["61.50"], "Total due 64.50", "Total due 64.50", ["64.50"]),
        ("Total due 61.50", ["61.50"], "Total due - 61.50", "Total due 61.50", ["61.50"]),
        ("Total due 61 50", ["61"], "Total due 6150", "Total due 61 50", ["61", "50"]),
        ("Total due 1O", ["1O"], "Total due IO", "Total due IO", ["IO"]),
        ("Total area 102", ["102"], "Total area 10²", "Total area 10²", ["10²"]),
        ("Totai due 61.50", ["Totai"], "Total duo 61.50", "Total due 61.50", []),
        ("Totai due 61.50", ["Totai"], "Total due 64.50", "Total due 61.50", ["61.50"]),
        ("合计叁佰元整", ["叁"], "合计伍佰元整", "合计伍佰元整", ["伍"]),
        ("Total 5", ["5"], "图中没有文本。", "Total 5", ["5"]),
        ("Total 5", ["5"], "The quick brown fox has 5", "Total 5", ["5"]),
    ],
)
def test_two_readings_of_a_line(first, unsure, second, text, doubtful):
    assert reread(first, unsure, second) == (text, doubtful)


@pytest.mark.parametrize("keys", [{"sureness": 0.8}, {"stop": "budget"}, {"option": "tables"}])
def test_an_unsure_unfinished_or_unasked_reading_lifts_no_doubt(keys):
    assert reread("Total 5", ["5"], "Total 5", **keys) == ("Total 5", ["5"])


words = st.lists(st.sampled_from(["due", "sum", "1", "7", "1.5", "15", "-", "叁"]), max_size=8)


@given(words, words, words)
def test_a_number_ends_up_trusted_only_if_both_readings_have_it(first, unsure, second):
    (line,), _ = reconcile([line_of(" ".join(first), unsure)], [Said(w, 1.0) for w in second])
    (block,) = settle_doubts([Block("text", line.bbox, line.text, 0.9, lines=[line])])
    for before, word in zip(first, words_in(block), strict=True):
        if has_digit(word.text) and not word.doubtful:
            assert word.text == before and before in second


@pytest.fixture(scope="module")
def read_table(models):
    sample = generate("table", 3)
    image = detect_text(models.detector, models.reader, PageImage.of(sample.pixels), 0)

    def read(answer, option="tables"):
        scripted = Models(models.backend)
        scripted._loaded = models._loaded | {"formula": saying(answer)}
        return fast.read_blocks(scripted, image, Options(subject="table", unirec=option))[0][0]

    return read, read("", "off")


def test_a_table_takes_unirecs_grid(read_table):
    read, first = read_table
    columns = 1 + max(cell.column for cell in first.cells)
    answer = first.html.replace("</table>", f'<tr><tdcolspan="{columns}">Notes</td></tr></table>')
    second = read(answer)
    assert table_html(second.cells[:-1]) == first.html
    assert (second.cells[-1].text, second.cells[-1].column_span) == ("Notes", columns)
    assert second.review == ["irregular_table"]
    assert read(first.html).review == []


def test_a_tables_disputed_number_keeps_the_reading_from_the_pixels_and_is_flagged(read_table):
    read, first = read_table
    amount = next(c.text for c in reversed(first.cells) if c.text[-1:].isdigit())
    second = read(first.html.replace(f">{amount}<", f">{amount}9<"))
    assert second.html == first.html
    assert {cell.confidence for cell in second.cells if cell.text == amount} == {0.5}
    assert Doubt.MODELS_DISAGREE in map(doubts_of, words_in(second))


@pytest.mark.parametrize("answer", ["", "Total", "<table><tr><td>1</td></tr><tr></tr></table>"])
def test_an_answer_that_is_no_such_table_changes_nothing(read_table, answer):
    read, first = read_table
    assert read(answer) == first


def grid_of(text):
    return parse_html_table(TaggedText(text, [1.0] * len(text)))


def test_html_becomes_a_grid():
    html = '<tr><th rowspan="9" colspan="2">A&amp;B</th><td>x<y<br>z</td></tr><tr><td></td></tr>'
    assert [[(tag, content.text) for tag, content in row] for row in grid_of(html)] == [
        [("ched", "A&B"), ("lcel", ""), ("fcel", "x<y z")],
        [("ucel", ""), ("xcel", ""), ("fcel", "")],
    ]


@given(
    st.lists(st.sampled_from(["<tr>", "</td>", "<td>", "<td rowspan=3>", "<td colspan=0>", "1"]))
)
def test_any_html_gives_each_character_a_sureness(pieces):
    for row in grid_of("".join(pieces)):
        assert all(len(content.characters) == len(content.sureness) for _, content in row)


def test_marks_are_taken_out_of_an_answer():
    cleaned = reading("pay-<|sn|>ment <|sn|>of 12-<|sn|>15 <|unk|>")
    assert cleaned.text == "payment of 12- 15 \ufffd"
    assert len(cleaned.sureness) == len(cleaned.text) and cleaned.sureness[-1] == 0


@pytest.mark.parametrize(
    ("answer", "latex"),
    [
        ("\\[x^{2}\\]\n\n", "x^{2}"),
        (r"\( a \$ \)", r"a\$"),
        ("\\[a=b\\] (3)\n\n", r"a = b\quad(3)"),
        ("\\[a\\]\n\n\\[b\\]", r"\begin{gathered}a \\ b\end{gathered}"),
        (r"\begin{matrix}a\\(b)\end{matrix}", r"\begin{matrix}a \\ (b)\end{matrix}"),
    ],
)
def test_a_formula_loses_its_delimiters(answer, latex):
    assert tidy(bare_latex(answer)) == latex


@pytest.mark.parametrize(("unsure", "problem"), [("{", None), ("x", "low_confidence")])
def test_one_unsure_symbol_flags_a_formula(unsure, problem):
    answer = reading("f(y) = x^{2} + 61.5")
    answer.sureness[answer.text.index(unsure)] = 0.6
    reader = CropFormulaReader(SimpleNamespace(read=lambda *_: [answer]))
    assert reader.read([generate("formula", 1).pixels])[0].problem == problem

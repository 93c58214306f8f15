"""Lines on canvases, and words read a second time."""

from dataclasses import replace
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFont

from appliance.document import Line
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.canvas import STEP, Canvases
from appliance.models.ctc import RISKS, Alphabet, Reading, Steps, reads_better
from appliance.ocr.consensus import vote, weigh_agreement
from appliance.ocr.missed_text import drop_duplicates
from appliance.ocr.recognition import recognise
from appliance.ocr.retry_span import find_retry_spans, splice_retries
from appliance.preprocess.page_image import PageImage
from tests.support.drawing import Canvas


class Echo:
    """A graph that gives each step's grey level as its class, and checks the canvas."""

    canvases = 0

    def run(self, inputs):
        outputs = []
        for canvas in inputs:
            self.canvases += 1
            assert canvas["spans"].sum(axis=0).max() == 1
            for span in canvas["spans"]:
                beside = np.convolve(span, [1, 1, 1], "same") > 0
                assert (canvas["spans"].sum(axis=0)[beside] == span[beside]).all()
            levels = canvas["pixels"][:, 0, ::STEP, :2].astype(np.int64)
            outputs.append({"classes": levels, "probabilities": np.ones(levels.shape, "f")})
        return outputs


@given(st.lists(st.integers(1, 300), max_size=40))
def test_every_step_of_every_line_comes_back_in_its_place(lengths):
    rows = [(np.arange(length) + 7 * number) % 256 for number, length in enumerate(lengths)]
    images = [np.tile(row.repeat(STEP).astype(np.uint8), (4, 1)) for row in rows]
    found = Canvases(Echo(), 4, 72, 5).read(lengths, images.__getitem__)
    assert [steps.classes[:, 0].tolist() for steps in found] == [row.tolist() for row in rows]


def test_lines_of_over_half_a_canvas_are_cut_to_fill_it():
    graph, rows = Echo(), [np.arange(number, number + 90) for number in range(30)]
    images = [np.tile(row.repeat(STEP).astype(np.uint8), (4, 1)) for row in rows]
    found = Canvases(graph, 4, 160, 26).read([90] * 30, images.__getitem__)
    assert [steps.classes[:, 0].tolist() for steps in found] == [row.tolist() for row in rows]
    assert graph.canvases <= 21


def evenly(text, sure=1.0):
    places = (np.arange(len(text)) + 0.5) / len(text)
    return Reading.join([Reading.of(*pair, sure) for pair in zip(text, places, strict=True)])


def test_a_word_read_again_takes_its_place_without_its_context():
    misread, true = (
        "the total is 1O.50 with tax and 合计金颤为五",
        "the total is 10.50 with tax and 合计金额为五",
    )
    polygon = LinePolygon.level((0, 0, 10 * len(true), 20))
    wanted = np.array([a != b for a, b in zip(misread, true, strict=True)])
    spans = find_retry_spans(polygon, evenly(misread), wanted)
    assert [span.reading.text for span in spans] == ["1O.50", "颤"]
    changes = []
    for span in spans:
        start, end = (round(share * len(true)) for share in span.outer)
        changes.append((span, span.own_part(evenly(true[start:end]))))
    assert splice_retries(evenly(misread), changes).text == true


@pytest.mark.parametrize(
    ("first", "second", "settled", "sure"),
    [
        ("-15.03", "-15..03", "-15.03", False),
        ("53..06", "53.06", "53.06", False),
        ("2023-05-06 14:28", "2023-05-0614:28", "2023-05-06 14:28", False),
        ("47500", "47506", "47506", False),
        ("(8.4-12.3)", "(8.4–12.3)", "(8.4–12.3)", True),
    ],
)
def test_two_passes_over_a_number(first, second, settled, sure):
    passes = [evenly(first), evenly(second)]
    better = reads_better(passes[1], passes[0])
    reading = weigh_agreement(passes[better], [passes[not better]])
    assert reading.text == settled
    assert reading.doubts.any() != sure


@pytest.mark.parametrize(
    ("best", "others", "voted"),
    [
        ("5.03", ["5.00", "5.00", "5.03", "5.00"], "5.00"),
        ("2703/2018", ["27/032018", "27/03/2018", "27/03/2O18", "27/03/2018"], "27/03/2018"),
        ("RM129.95 S", ["RM29.95S", "RM29.95S", "RM29.95S"], "RM29.95 S"),
        ("1 24.00 7", ["24.00", "24.00", "24.00"], "24.00"),
        ("9.54", ["8.54", "", "9.64"], "9.54"),
    ],
)
def test_a_vote_settles_each_character_and_keeps_the_spaces(best, others, voted):
    reading = vote(evenly(best), [evenly(text or " ")[: len(text)] for text in others])
    assert reading.text == voted
    assert len(reading.centres) == len(voted)


def test_sure_readings_outvote_more_that_are_unsure():
    others = [evenly("16.00", 0.9), evenly("15.00", 0.4), evenly("15.00", 0.4)]
    assert vote(evenly("16.00", 0.5), [*others, evenly("15.00", 0.4)]).text == "16.00"


def test_dissent_is_kept_for_the_character_that_it_concerns():
    reading = weigh_agreement(evenly("7.74"), [evenly("7.74"), evenly("7.14")])
    assert reading.risks[:, RISKS.index("others_differ")].tolist() == [0, 0, 0.5, 0]


def test_a_line_detected_twice_is_kept_once_but_equal_lines_stay():
    band = Line("Total due 12.50", (100, 100, 400, 160), 1, [])
    inner = Line("Totai due 12.50", (120, 112, 380, 150), 1, [])
    below = Line("Total due 12.50", (100, 150, 400, 210), 1, [])
    assert drop_duplicates([inner, band, below]) == [band, below]


def test_slashed_zeros_and_narrow_ones_that_stand_alone(read):
    font = ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSansMono.ttf", 17)
    canvas, digits = Canvas(700, 520), "0100110100"
    for row, digit in enumerate(digits):
        canvas.pen.text((40, 40 + 44 * row), f"CASH PAID {row + 10}.50", 0, font)
        canvas.pen.text((420, 40 + 44 * row), digit, 0, font)
    lines = [line for block in read(canvas.pixels).blocks for line in block.lines]
    assert "".join(line.text for line in lines if line.bbox[0] > 400) == digits


def test_a_lone_zero_that_both_passes_agree_on_keeps_the_surer_reading():
    polygons = [LinePolygon.level(box) for box in ((10, 10, 200, 40), (300, 10, 325, 40))]
    passes = iter([[evenly("Date"), evenly("0", 0.93)], [evenly("0", 0.44)], []])
    reader = SimpleNamespace(read=lambda *_, **__: next(passes))
    image = replace(PageImage.of(Canvas(400, 60).pixels), polygons=polygons)
    _, (_, zero) = recognise(reader, image, polygons)
    assert (zero.text, zero.confidence) == ("0", pytest.approx(0.93))


def test_a_bent_line_can_be_cut_to_fewer_columns_than_it_has_pieces():
    middles = np.column_stack([np.linspace(10, 17, 9), np.full(9, 20)])
    polygon = LinePolygon(middles[:, None] + [[0, -3], [0, 3]])
    assert polygon.cut_from(Canvas(40, 40).pixels, 7, 6).shape == (6, 7)


def test_a_wide_space_is_no_text():
    steps = Steps(np.array([[0, 1], [2, 0], [0, 1]]), np.array([[1, 0]] * 3, np.float32))
    assert Alphabet(["blank", "a", "\u3000", " "]).decode(steps).text == ""

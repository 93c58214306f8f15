"""A required name that was hard to read is read again, and its confidence follows the result."""

from types import SimpleNamespace

import numpy as np
import pytest

from appliance.documents.rereading import reread_names
from appliance.fields import extract
from appliance.options import Options
from appliance.preprocess.page_image import PageImage
from tests.support.typed_pages import typed

RECEIPT = "Kalumo Hardware Ltd\n12 Mill Lane, Leeds LS1 5AB\nTel 0113 496 0000\n\nTOTAL  12.50"


def reread(again, confidence, doubtful=False):
    """The merchant before and after, and the boxes that the reader was shown."""
    page, shown = typed(RECEIPT), []
    for word in (word for block in page.blocks for word in block.lines[0].words):
        word.confidence = 0.999
        if word.text == "Kalumo":
            word.confidence, word.doubtful = confidence, doubtful

    def read(pixels, polygons, *_, **__):
        shown.extend(polygon.box for polygon in polygons)
        return [SimpleNamespace(text=again)]

    before = extract([page], Options(fields="receipt"))[0]["merchant"]
    image = PageImage.of(np.full((200, 400, 3), 255, np.uint8))
    reread_names(SimpleNamespace(read=read), image, page, "receipt")
    return before, extract([page], Options(fields="receipt"))[0]["merchant"], shown


@pytest.mark.parametrize("again", ["Kalumo Hardware Ltd", "KALUMO HARDWARE. Lid"])
def test_views_that_agree_settle_a_name(again):
    before, after, shown = reread(again, 0.9)
    assert (before.status, after.status) == ("doubtful", "ok")
    assert shown and all(box[2] == 190 and box[3] < 30 for box in shown)


@pytest.mark.parametrize("again", ["Kaluno Hardware Ltd", "OKalumo Hardware Ltd", ""])
def test_a_view_that_differs_lowers_the_confidence_and_changes_no_text(again):
    before, after, _ = reread(again, 0.9)
    assert after.confidence < before.confidence and after.value == "Kalumo Hardware Ltd"


@pytest.mark.parametrize(("confidence", "doubtful"), [(0.3, False), (0.75, True)])
def test_agreement_does_not_clear_a_faint_or_covered_word(confidence, doubtful):
    before, after, _ = reread("Kalumo Hardware Ltd", confidence, doubtful)
    assert after.confidence == pytest.approx(before.confidence, abs=0.01)


def test_a_legible_name_is_not_read_again():
    assert reread("Kaluno", 0.999)[2] == []

import pytest
from PIL import Image, ImageDraw, ImageFont

from appliance.options import Options
from appliance.pipeline import finish_document
from tests.support.mail import RECEIPT
from tests.support.typed_pages import sure

OTHER = RECEIPT.replace("HARBOUR CAFE", "QUAYSIDE DELI").replace("22 March", "19 March")
OTHER = OTHER.replace("4.50", "5.60").replace("7.75", "8.85").replace("2.25", "1.15")


def print_receipt(text):
    paper = Image.new("L", (400, 420), 255)
    pen, font = ImageDraw.Draw(paper), ImageFont.load_default(26)
    for number, row in enumerate(text.strip().splitlines()):
        label, _, amount = row.partition("  ")
        pen.text((20, 20 + 38 * number), label, font=font)
        pen.text((380, 20 + 38 * number), amount.strip(), font=font, anchor="ra")
    return paper


def lay_out(*papers):
    glass = Image.new("L", (1200, 640), 255)
    for place, paper in enumerate(papers):
        glass.paste(paper, (20 + 560 * place, 20))
    return glass.convert("RGB")


@pytest.mark.parametrize("turn", [0, 180, 130])
def test_receipts_on_one_scan_are_read_each_at_its_own_turn(read, turn):
    turned = print_receipt(OTHER).rotate(turn, Image.BICUBIC, expand=True, fillcolor=255)
    page = read(lay_out(print_receipt(RECEIPT), turned), split=True)
    left, right = sorted(
        finish_document([page], Options(split=True)).documents, key=lambda d: d.bbox
    )
    assert (left.fields["total"].value, right.fields["total"].value) == ("7.75", "8.85")
    assert left.bbox[2] < 560 < right.bbox[0] <= right.fields["total"].bbox[0]
    assert not sure(finish_document([page], Options(fields="receipt")).fields)


def test_one_receipt_stays_whole(read):
    assert read(lay_out(print_receipt(RECEIPT)), split=True).pieces == []

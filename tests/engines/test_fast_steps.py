"""How the fast engine puts its steps' results together, on sketched lines and with no bundle."""

from types import SimpleNamespace

from appliance.document import Block
from appliance.engines import fast
from appliance.options import Options
from tests.support.sketches import BlindReader, Sketch

PAGE = """
    The harbour office received fourteen crates on Monday and
    weighed each of them twice before the figures were copied
    into the ledger by the clerk.

    Table 1: Prices in March

    Article        Count     Price
    Oak shelf      4         12.50
    Steel hook     80        0.35
    Wood glue      1         6.00
"""


def test_a_caption_points_at_its_table_after_a_margin_stamp(monkeypatch):
    sketch, stamp = Sketch(PAGE), Block("header", (2, 40, 18, 200), "HB-2041-77", 0.99)
    monkeypatch.setattr(fast, "read_page_lines", lambda *_: sketch.lines)
    monkeypatch.setattr(fast, "separate_margin_stamps", lambda *_: (sketch.lines, [stamp]))
    models = SimpleNamespace(detector=None, reader=BlindReader(), table=None)
    blocks, _ = fast.read_blocks(models, sketch.image, Options())
    (caption,) = (block for block in blocks if block.type == "caption")
    assert (blocks[0], blocks[caption.caption_of].type) == (stamp, "table")

"""A tagged PDF's own structure."""

import pymupdf

from appliance.intake import files
from appliance.intake.scan import TaggedLine
from tests.layout.test_reading_order import COLUMNS, first_words
from tests.layout.test_segmentation import ITEMS, PROSE
from tests.support.drawing import grid_of
from tests.support.sketches import Sketch


def tag_blocks(blocks, numbers):
    pairs = zip(blocks, numbers, strict=True)
    return [TaggedLine(line.bbox, "text", n) for block, n in pairs for line in block.lines]


def test_the_tags_of_a_pdf_come_with_its_page(tmp_path):
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((72, 72), " ", fontname="helv")
    texts = (("H2", 700, "Deliveries"), ("P", 680, "Fourteen crates came."))
    stream = "".join(
        f"/{tag} <</MCID {n}>> BDC BT /helv 12 Tf 72 {y} Td ({text}) Tj ET EMC "
        for n, (tag, y, text) in enumerate(texts)
    )
    document.update_stream(page.get_contents()[0], stream.encode())
    root, *elements = (document.get_new_xref() for _ in range(3))
    for n, (xref, (tag, *_)) in enumerate(zip(elements, texts, strict=True)):
        document.update_object(xref, f"<</S /{tag} /P {root} 0 R /Pg {page.xref} 0 R /K {n}>>")
    kids = " ".join(f"{xref} 0 R" for xref in elements)
    document.update_object(root, f"<</K [{kids}] /ParentTree <</Nums [0 [{kids}]]>>>>")
    document.xref_set_key(document.pdf_catalog(), "StructTreeRoot", f"{root} 0 R")
    document.xref_set_key(page.xref, "StructParents", "0")
    document.save(tmp_path / "tagged.pdf")

    heading, text = files.load_page(tmp_path / "tagged.pdf", 0, None).tags

    assert (heading.kind, heading.level, text.kind) == ("heading", 2, "text")
    assert heading.block < text.block and heading.bbox[3] < text.bbox[3]


def test_a_tag_makes_a_heading_of_plain_type():
    sketch = Sketch(f"{PROSE}\n    Crates that came late\n{PROSE}")
    tags = [
        TaggedLine(line.bbox, *{3: ("heading", 1, 4)}.get(n, ("text", 2 * (n > 3))))
        for n, line in enumerate(sketch.lines)
    ]
    heading = sketch.blocks(tags)[1]
    assert (heading.type, heading.level, heading.tagged) == ("heading", 4, True)


def test_tags_give_the_order_unless_they_read_up_a_column():
    sketch = Sketch(COLUMNS)
    blocks = sketch.blocks()
    assert first_words(sketch.blocks(tag_blocks(blocks, [0, 2, 1, 3]))) == "Alpha Gamma Beta Delta"
    assert sketch.blocks(tag_blocks(blocks, [1, 0, 2, 3])) == blocks


def test_tags_that_do_not_fit_the_page_are_ignored():
    sketch = Sketch(COLUMNS)
    tags = [TaggedLine(line.bbox, "heading", n, 1) for n, line in enumerate(sketch.lines)]
    assert sketch.blocks(tags) == sketch.blocks()


def test_tags_say_which_lines_of_a_table_are_one_cell():
    sketch = Sketch(f"{PROSE}{ITEMS}    Delivery\n{PROSE}")
    cells = [line for line in sketch.lines if line.text not in PROSE]
    tags = [TaggedLine(line.bbox, "text", 2 * (n > 2)) for n, line in enumerate(sketch.lines)]
    tags = [tag for tag, line in zip(tags, sketch.lines, strict=True) if line not in cells]
    tags += [TaggedLine(x.bbox, "table", 1, None, n // 3, n) for n, x in enumerate(cells[:-1])]

    def find_last_row(row, cell):
        last = TaggedLine(cells[-1].bbox, "table", 1, None, row, cell)
        return grid_of(sketch.blocks([*tags, last])[1].cells)[-1]

    assert find_last_row(3, 9) == ["Wood glue Delivery", "1", "6.00"]
    assert find_last_row(4, 12)[0] == "Delivery"

"""Chunks for retrieval, and text without running heads."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.document import Document
from appliance.render import write
from appliance.render.chunks import CHUNK_BYTES


def text_of(document, format, **how):
    write(document, format, out := io.BytesIO(), Path("a.pdf"), **how)
    return out.getvalue().decode()


def chunks_of(document, **how):
    return [json.loads(line) for line in text_of(document, "chunks", **how).splitlines()]


def test_a_heading_opens_a_chunk_which_knows_the_headings_above_it(make):
    document = make.document(
        make.text("Lease", type="heading", level=1),
        make.text("Rent", 200, type="heading", level=2),
        make.text("It is due monthly.", 300),
        make.text("Notice", 400, type="heading", level=2),
        make.text("Three months.", 500),
        make.text("Annex", 600, type="heading", level=1),
    )
    first, second, third = chunks_of(document)
    assert first["text"] == "Lease\n\nRent\n\nIt is due monthly."
    assert (first["headings"], third["headings"]) == (["Lease", "Rent"], ["Annex"])
    assert second == {
        "text": "Notice\n\nThree months.",
        "headings": ["Lease", "Notice"],
        "pages": [0],
        "boxes": [
            {"page": 0, "bbox": [100, 400, 280, 440]},
            {"page": 0, "bbox": [100, 500, 480, 540]},
        ],
        "source": "a.pdf",
        "notices": [],
    }


def test_a_long_table_is_cut_between_rows_and_repeats_its_header(make):
    rows = [[f"Article number {n}", f"{n}.50"] for n in range(300)]
    chunks = chunks_of(make.document(make.table([["Item", "Amount"], *rows], 100)))
    assert len(chunks) > 2
    lines = [chunk["text"].split("\n") for chunk in chunks]
    assert {own[0] for own in lines} == {"| Item | Amount |"}
    assert [line for own in lines for line in own[1:]] == [f"| {a} | {b} |" for a, b in rows]


def test_a_joined_table_names_both_its_pages_and_a_failed_page_is_not_silent(document):
    chunks = chunks_of(document)
    (table,) = [chunk for chunk in chunks if "墨水" in chunk["text"]]
    assert "| Paper | -12.50 |" in table["text"] and table["pages"][:2] == [0, 1]
    assert "Page 3 could not be read" in chunks[-1]["text"]
    assert any("needs review" in notice for chunk in chunks for notice in chunk["notices"])


def test_a_page_whose_writing_was_all_unread_is_not_silent(make):
    unread = make.page(1, make.text("", review=["unread_ink"]), review=["unread_ink"])
    (chunk,) = chunks_of(Document(pages=[make.page(0, make.text("Dear Sir")), unread]))
    assert chunk["pages"] == [0, 1] and "Page 2 needs review" in chunk["notices"][0]


@given(st.lists(st.tuples(st.sampled_from(["Rent is due. ", "租金。", "x"]), st.integers(1, 3000))))
def test_no_text_is_lost_and_no_chunk_is_too_long(make, repeats):
    texts = [(text * count).strip() for text, count in repeats[:4]]
    chunks = chunks_of(make.document(*map(make.text, texts)))
    assert "".join("".join(c["text"] for c in chunks).split()) == "".join("".join(texts).split())
    assert all(len(chunk["text"].encode()) <= CHUNK_BYTES for chunk in chunks)


@pytest.mark.parametrize("format", ["md", "md-cited", "txt", "chunks"])
def test_running_heads_can_be_left_out(make, format):
    blocks = [make.text("Annual report", type="header"), make.text("Sales rose.")]
    document = Document(pages=[make.page(0, *blocks, make.text("Folio 17", type="footer"))])
    whole, body = (text_of(document, format, running_heads=kept) for kept in (True, False))
    assert "Annual report" in whole and "Folio 17" in whole
    assert "Sales rose." in body and "Annual" not in body and "Folio" not in body

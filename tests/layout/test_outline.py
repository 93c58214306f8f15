"""Heading levels and paragraphs across a document's pages."""

from appliance import pipeline
from appliance.document import Block, Document, Line, Page, Word
from appliance.options import Options
from appliance.render import markdown

OPEN = "The harbour office received fourteen crates and took them to the ware-"


def block(kind, text, size=20, top=100):
    box = (50, top, 650, top + size)
    return Block(kind, box, text, 1.0, lines=[Line(text, box, 1.0, [Word(text, box, 1.0)])])


def finish(*pages):
    read = [Page(index, "ok", 700, 1000, blocks=blocks) for index, blocks in enumerate(pages)]
    return Document.assemble(read, pipeline.finish_document(read, Options()))


def test_a_headings_level_does_not_depend_on_what_else_is_on_its_page():
    body = block("text", "Some words.")
    document = finish(
        [block("heading", "Report", 44), block("heading", "Harbour", 32), body],
        [block("heading", "Cranes", 24), body],
        [block("heading", "Shipyard", 32), body],
    )
    assert [(h.page, h.level) for h in document.outline] == [(0, 1), (0, 2), (1, 3), (2, 2)]
    assert document.pages[2].blocks[0].level == 2


def test_a_heading_without_a_number_ranks_with_the_numbered_ones_of_its_size():
    titles = [("1 Scope", 30), ("1.1 Crates", 24), ("References", 30)]
    document = finish(*([block("heading", *title), block("text", "Words.")] for title in titles))
    assert [heading.level for heading in document.outline] == [2, 3, 2]


def test_a_paragraph_runs_on_past_a_foot_and_a_head():
    document = finish(
        [block("text", OPEN), block("footer", "7", top=950)],
        [block("header", "Report"), block("text", "house at once.", top=200)],
    )
    assert document.paragraphs == [[(0, 0), (1, 1)]]
    plain, cited = ("".join(markdown.render(document, cited)) for cited in (False, True))
    assert "to the warehouse at once." in plain and plain.count("at once") == 1
    assert "house at once. [2," in cited


def test_no_paragraph_runs_on_after_a_full_stop_or_over_an_empty_page():
    rest = block("text", "house at once.")
    assert finish([block("text", OPEN[:-1] + ".")], [rest]).paragraphs == []
    assert finish([block("text", OPEN)], [], [rest]).paragraphs == []

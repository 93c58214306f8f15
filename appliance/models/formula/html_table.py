"""A table in the HTML that UniRec writes, as the grid of tags that DocTags would give."""

import html
import re

from appliance.models.unified.doctags import TaggedText

TagGrid = list[list[tuple[str, TaggedText]]]

LONGEST_SPAN = 100  # more is a slip, and would be costly to lay out
# Anything else in angle brackets is a cell's own text.
_TAG = re.compile(r"<(/?)(table|thead|tbody|tfoot|tr|td|th|br)\b([^<>]*)>")
_SPAN = re.compile(r"(row|col)span\s*=\s*[\"']?(\d{1,6})")
_ENTITY_OR_CHARACTER = re.compile(r"&#?\w{1,8};|.", re.DOTALL)


def parse_html_table(answer: TaggedText) -> TagGrid:
    """Rows may come out unequal, and a span ends with the table's last row."""
    places: dict[tuple[int, int], tuple[str, TaggedText]] = {}
    row, column, start = -1, 0, 0
    cell = TaggedText()  # what lies outside any cell is dropped with this one
    for tag in _TAG.finditer(answer.characters):
        for piece in _ENTITY_OR_CHARACTER.finditer(answer.characters, start, tag.start()):
            _write(cell, html.unescape(piece[0]), answer.sureness[piece.start()])
        start = tag.end()
        closing, name, attributes = tag.groups()
        if name == "br":
            _write(cell, " ", 1.0)
            continue
        cell = TaggedText()
        if name == "tr" and not closing:
            row, column = row + 1, 0
        elif name in ("td", "th") and not closing:
            row = max(row, 0)
            while (row, column) in places:
                column += 1
            spans = {axis: min(int(n), LONGEST_SPAN) for axis, n in _SPAN.findall(attributes)}
            for down in range(spans.get("row", 1)):
                for right in range(spans.get("col", 1)):
                    join = "xcel" if down and right else "ucel" if down else "lcel"
                    places.setdefault((row + down, column + right), (join, TaggedText()))
            places[row, column] = "ched" if name == "th" else "fcel", cell
    grid: TagGrid = [[] for _ in range(row + 1)]
    for (own_row, own_column), place in sorted(places.items()):
        if own_row <= row:
            grid[own_row] += [*[("ecel", TaggedText())] * (own_column - len(grid[own_row])), place]
    return grid


def _write(cell: TaggedText, characters: str, sureness: float) -> None:
    cell.characters += characters
    cell.sureness += [sureness] * len(characters)

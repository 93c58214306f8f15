"""Changes a page's text, and with it everything on the page that repeats that text."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from appliance.document import BBox, Block, Cell, Checkbox, Field, Page
from appliance.service.errors import BadRequestError
from appliance.text.table_markup import rows_of, table_html, table_text

Holder = Block | Cell

_MOST_COMPARISONS = 250_000  # some milliseconds
_TICKED = "☑"
_BOX = re.compile("([☐☑])([^☐☑\n]*)")  # with the text that trails it


def holds_centre(outer: BBox, inner: BBox) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]


def reword(page: Page, block: Block, holder: Holder, text: str) -> None:
    """Replace a block's or a cell's text.

    Lines and words go, since their boxes no longer match the text.
    """
    if holder is block and block.cells:
        raise BadRequestError("a table is corrected cell by cell")
    if (before := holder.text) == text:
        return
    holder.text, holder.confidence, holder.runs, block.lines = text, 1.0, [], []
    if block.cells:
        _rebuild_table(block)
    elif block.type == "formula":
        block.latex = text
    _rebuild_checkboxes(block, holder, before)
    for phrase in (phrase for pair in page.pairs for phrase in (pair.key, pair.value)):
        if holds_centre(holder.bbox, phrase.bbox):
            phrase.text = track_edit(before, text, phrase.text)
    for zone in page.zones.values():
        if zone.bbox and holds_centre(holder.bbox, zone.bbox):
            _follow_in_zone(zone, track_edit(before, text, zone.raw))


def add_row(table: Block, below: int) -> None:
    """Insert an empty row.

    Its cells are numbered after all others, and lie on the line where it was missed.
    """
    rows = rows_of(table.cells)
    if below >= len(rows):
        raise BadRequestError(f"this table has no row {below}")
    above = [cell for cell in table.cells if cell.row <= below < cell.row + cell.row_span]
    for cell in table.cells:
        cell.row += cell.row > below
    for cell in sorted(above, key=lambda cell: cell.column):
        if cell.row + cell.row_span > below + 1:
            cell.row_span += 1
            continue
        left, _, right, foot = cell.bbox
        columns = range(cell.column, cell.column + cell.column_span)
        table.cells += [Cell(below + 1, at, "", (left, foot, right, foot), 1.0) for at in columns]
    table.lines = []
    _rebuild_table(table)


def track_edit(before: str, after: str, piece: str) -> str:
    """What has become of a piece of the text `before`."""
    if not piece or (start := before.find(piece)) < 0:
        return piece
    end, kept = start + len(piece), []
    for tag, i, j, k, m in _compare(before, after):
        if tag == "equal":
            kept.append(before[max(i, start) : min(j, end)])
        elif tag == "insert" and i in (start, end):  # only what touches it has become part of it
            parts = after[k:m].split(" ")
            kept.append(parts[-1] if i == start else parts[0])
        elif i < end and j > start:
            kept.append(after[k:m])
    return "".join(kept).strip()


def _compare(before: str, after: str) -> list[tuple[str, int, int, int, int]]:
    """As `SequenceMatcher`, whose time would grow with the square of a long text."""
    head = _count_alike(before, after)
    tail = _count_alike(before[head:][::-1], after[head:][::-1])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(old), 0, len(new))]
    if len(old) * len(new) <= _MOST_COMPARISONS:
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [
        ("equal", 0, head, 0, head),
        *((tag, head + i, head + j, head + k, head + m) for tag, i, j, k, m in steps),
        ("equal", len(before) - tail, len(before), len(after) - tail, len(after)),
    ]


def _count_alike(first: str, second: str) -> int:
    pairs = list(zip(first, second, strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))


def _follow_in_zone(zone: Field, raw: str) -> None:
    """A value that is not simply its text would have to be parsed again, so it is withdrawn."""
    if raw == zone.raw:
        return
    if zone.value == zone.raw and zone.type in ("text", "name", "code"):
        zone.value = raw
    else:
        zone.value, zone.status, zone.reason = None, "doubtful", "a person corrected its text"
    zone.raw, zone.candidates = raw, []


def _rebuild_table(table: Block) -> None:
    table.html, table.text = table_html(table.cells), table_text(table.cells)


def _rebuild_checkboxes(block: Block, holder: Holder, before: str) -> None:
    """The text has a mark for each box, in their order. A mark that is typed in is a new box."""
    after = holder.text
    own = [
        box for box in block.checkboxes if holder is block or holds_centre(holder.bbox, box.bbox)
    ]
    old, new = (_BOX.findall(text) for text in (before, after))
    if len(old) != len(own):
        for box in own:
            box.label = track_edit(before, after, box.label)
        return
    rebuilt = [Checkbox(holder.bbox, mark == _TICKED, rest.strip()) for mark, rest in new]
    was, now = ([rest.strip() for _, rest in found] for found in (old, new))
    for _, i, j, k, m in SequenceMatcher(None, was, now).get_opcodes():
        for box, trail, at in zip(own[i:j], was[i:j], range(k, m), strict=False):
            texts = (trail, now[at]) if box.label in trail else (before, after)
            label = track_edit(texts[0], texts[1], box.label)
            rebuilt[at] = replace(box, checked=rebuilt[at].checked, label=label)
    place = block.checkboxes.index(own[0]) if own else len(block.checkboxes)
    others = [box for box in block.checkboxes if box not in own]
    block.checkboxes = others[:place] + rebuilt + others[place:]

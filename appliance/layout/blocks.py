"""From ordered regions to blocks of text, with their levels, and captions tied."""

import re
from itertools import pairwise

from msgspec.structs import replace

from appliance.document import Block, Line
from appliance.geometry.boxes import height_of, shared_height, shared_width, width_of
from appliance.layout.display_formulas import number_of
from appliance.layout.outline import find_levels
from appliance.layout.region import Region
from appliance.text.rows import Row, line_height, row_text, text_rows
from appliance.text.script import join_lines

LEAST_INDENT = 0.7  # line heights, of a nested item
# In line heights: how far a caption may stand from what it describes.
CAPTION_REACH = 7
# An unsure line is lettering if it has more distinct characters than strokes are read as.
SURE_LABEL, STROKE_SHAPES = 0.85, 4


def mean_confidence(lines: list[Line]) -> float:
    characters = sum(len(line.text) for line in lines)
    sure = sum(line.confidence * len(line.text) for line in lines)
    return round(sure / characters, 3) if characters else 1.0


def text_block(region: Region, spellings: frozenset[str] = frozenset()) -> Block:
    rows = region.rows
    if region.kind == "figure":  # hatching and curves get read too; they stay among the lines only
        rows = text_rows(list(filter(is_lettering, region.lines)))
    texts = [row_text(row) for row in rows]
    flows = region.is_prose or region.kind in ("heading", "caption", "list_item", "footnote")
    text = join_lines(texts, spellings) if flows else "\n".join(texts)
    if region.kind == "code":
        text = _indent(rows)
    lines = [line for row in region.rows for line in row]
    block = Block(region.kind, region.bbox, text, mean_confidence(lines), lines=lines)
    if region.kind == "heading" and region.tag and region.tag.level:
        return replace(block, level=region.tag.level, tagged=True)
    return replace(block, equation_number=number_of(region)) if region.kind == "formula" else block


def is_lettering(line: Line) -> bool:
    """As against hatching or an ornament that was read as letters."""
    return line.confidence > SURE_LABEL or len(set(filter(str.isalnum, line.text))) > STROKE_SHAPES


def _indent(rows: list[Row]) -> str:
    """A listing is set in letters of one width, so its indents and empty lines can be counted."""
    lines = [line for row in rows for line in row]
    letter = max(1.0, sum(width_of(x.bbox) for x in lines) / sum(len(x.text) for x in lines))
    left, tops = min(line.bbox[0] for line in lines), [row[0].bbox[1] for row in rows]
    pitch = max(line_height(lines), min((b - a for a, b in pairwise(tops)), default=0))
    return "".join(
        "\n" * max(bool(number), round((top - tops[max(0, number - 1)]) / pitch))
        + " " * round((row[0].bbox[0] - left) / letter)
        + row_text(row)
        for number, (row, top) in enumerate(zip(rows, tops, strict=True))
    )


def set_levels(blocks: list[Block]) -> list[Block]:
    """Of the headings, as far as one page shows them, and of the items of nested lists."""
    levels, settled = find_levels([blocks]), []
    parents: list[Block] = []
    for block in blocks:
        depth = 0
        if block.type == "list_item":
            while parents and not _is_nested(block, parents[-1]):
                parents.pop()
            depth = len(parents)
            parents.append(block)
        else:
            parents.clear()
        settled.append(replace(block, level=levels.get(id(block)), depth=depth))
    return settled


def _is_nested(item: Block, parent: Block) -> bool:
    indent = (item.bbox[0] - parent.bbox[0]) / line_height(parent.lines)
    return LEAST_INDENT < indent < CAPTION_REACH and item.bbox[1] > parent.bbox[1]


def tie_captions(blocks: list[Block]) -> list[Block]:
    """Point each caption at the nearest figure or table within its reach."""
    exhibits = [n for n, block in enumerate(blocks) if block.type in ("figure", "table")]

    def tie(caption: Block) -> Block:
        distance, nearest = min((_distance(caption, blocks[n]), n) for n in exhibits)
        return replace(caption, caption_of=nearest if distance < CAPTION_REACH else None)

    return [tie(block) if block.type == "caption" and exhibits else block for block in blocks]


def _distance(caption: Block, exhibit: Block) -> float:
    """In line heights. A caption is seldom beside its exhibit, or named for the other kind."""
    beside = max(0, -shared_width(caption.bbox, exhibit.bbox))
    gap = 2 * beside + max(0, -shared_height(caption.bbox, exhibit.bbox))
    named = "table" if re.match(r"(?i)tab|表", caption.text) else "figure"
    height = line_height(caption.lines) if caption.lines else max(1, height_of(caption.bbox))
    return gap / height + CAPTION_REACH / 3 * (exhibit.type != named)

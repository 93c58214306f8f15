"""From ordered regions to blocks of text, with heading levels and captions tied."""

import re

from msgspec.structs import replace

from appliance.document import Block, Line
from appliance.geometry.boxes import height_of, shared_height, shared_width
from appliance.layout.display_formulas import number_of
from appliance.layout.region import Region
from appliance.text.rows import line_height, row_text, text_rows
from appliance.text.script import join_lines

_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)[.、\s]")
# A heading is a level lower when its type is smaller than this share of the last level's.
SMALLER_TYPE = 0.82
# In line heights: how far a caption may stand from what it describes.
CAPTION_REACH = 7
SURE_LABEL = 0.85


def mean_confidence(lines: list[Line]) -> float:
    characters = sum(len(line.text) for line in lines)
    sure = sum(line.confidence * len(line.text) for line in lines)
    return round(sure / characters, 3) if characters else 1.0


def text_block(region: Region, spellings: frozenset[str] = frozenset()) -> Block:
    rows = region.rows
    if region.kind == "figure":  # hatching and curves get read too; they stay among the lines only
        rows = text_rows([line for line in region.lines if line.confidence > SURE_LABEL])
    texts = [row_text(row) for row in rows]
    flows = region.is_prose or region.kind in ("heading", "caption", "list_item", "footnote")
    text = join_lines(texts, spellings) if flows else "\n".join(texts)
    lines = [line for row in region.rows for line in row]
    block = Block(region.kind, region.bbox, text, mean_confidence(lines), lines=lines)
    return replace(block, equation_number=number_of(region)) if region.kind == "formula" else block


def set_heading_levels(blocks: list[Block]) -> list[Block]:
    """By the size of the type; among headings of one size, by the depth of their numbers."""
    headings = [block for block in blocks if block.type == "heading"]
    body = line_height(
        [line for block in blocks if block.type != "heading" for line in block.lines]
    )
    level, size, levels = 0, float("inf"), {}
    for heading in sorted(headings, key=lambda block: -line_height(block.lines)):
        if (own := line_height(heading.lines)) < SMALLER_TYPE * size:
            # Only type well above the body's is a title, so that levels agree from page to page.
            level, size = max(level + 1, 1 if own > 1.35 * body else 2), own
        number = _SECTION_NUMBER.match(heading.text)
        levels[id(heading)] = min(6, 2 + number[1].count(".") if number else level)
    return [replace(block, level=levels.get(id(block))) for block in blocks]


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

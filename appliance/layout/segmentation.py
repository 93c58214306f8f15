"""Group a page's lines into regions. Every word ends up in exactly one."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np

from appliance.document import BBox, BlockType, Line
from appliance.geometry.boxes import boxes_of, centred_in, share_inside, union
from appliance.imaging.ruling_lines import RulingLines, ruled_grids
from appliance.intake.scan import TaggedLine
from appliance.layout.display_formulas import check_formula
from appliance.layout.figures import assemble_figures, find_drawings, find_large_shapes
from appliance.layout.graph import build_graph
from appliance.layout.network import Prediction, cluster, predict
from appliance.layout.phrases import Phrases
from appliance.layout.region import Region
from appliance.layout.sketch import PageSketch, sketch_page
from appliance.layout.tagged import add_tag_votes, choose_tag, match_tags
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.scoring import Floats
from appliance.stages import stage
from appliance.text.rows import ENTRY_GAP, line_height, text_rows

KINDS: tuple[BlockType, ...] = (
    "text", "heading", "list_item", "table", "figure", "caption",
    "header", "footer", "footnote", "formula", "code",
)  # fmt: skip
ADDRESS_LINES = 4  # above or below the street
_CAPTION = re.compile(r"(?:Fig\.|Figure|Table) ?\d[\d.-]*[.:] [A-Z]")  # no sentence opens so
_WORDS = re.compile(r"(?=.*[^\W\d]{2})[^:：]{1,40}")
_STREET = re.compile(r"\d{1,5}\w?,? [^\W\d]{2,} [^\d]+|[^\d]{6,} \d{1,3}\w?")
LINES_ON_A_PAGE = 60  # gives a line height to a page that has no lines


def measure_line_height(image: PageImage, lines: list[Line]) -> float:
    return line_height(lines) if lines else max(image.frame.size) / LINES_ON_A_PAGE


@stage("layout")
def find_regions(
    image: PageImage,
    lines: list[Line],
    rulings: RulingLines,
    drawn: Pixels,
    tags: list[TaggedLine],
) -> list[Region]:
    """`drawn` is the ink that is neither text nor ruling lines."""
    height = measure_line_height(image, lines)
    drawings = find_drawings(image, drawn, height)
    regions = _group(image, lines, rulings, drawings, tags) if lines else []
    lattices = ruled_grids(rulings, image.ink.scale)
    regions = _untangle(_complete_tables(regions, lattices))
    candidates = drawings + lattices + find_large_shapes(image, drawn, height)
    return assemble_figures(regions, candidates, rulings, image, height)


def _group(
    image: PageImage,
    lines: list[Line],
    rulings: RulingLines,
    drawings: list[BBox],
    tags: list[TaggedLine],
) -> list[Region]:
    phrases = Phrases(image, lines, rulings)
    page = sketch_page(image, phrases.lines, rulings, drawings)
    found = predict("layout", build_graph(page))
    own_tags = match_tags(tags, page.boxes, found)
    found = add_tag_votes(found, own_tags, KINDS)
    weights, regions = np.sqrt(list(map(len, page.texts))), []
    for members in cluster(len(weights), found.pairs, _part_addresses(page, found)):
        own = phrases.rejoin(members)
        ranked = (
            Region.of(KINDS[n], own) for n in (-weights[members] @ found.lines[members]).argsort()
        )
        region = next(region for region in ranked if _is_possible(region, rulings))
        if region.kind == "text" and _CAPTION.match(region.text):
            region = Region.of("caption", own)
        region = check_formula(region) if region.kind == "formula" else region
        regions.append(replace(region, tag=choose_tag([own_tags[n] for n in members])))
    return regions


def _part_addresses(page: PageSketch, found: Prediction) -> Floats:
    """Two addresses stand level as labels and values do, but a street and number is neither."""
    (first, second), logits = page.boxes[found.pairs.T], found.relations[:, 0]
    height = first[:, 3] - first[:, 1]
    words = np.array([bool(_WORDS.fullmatch(text)) for text in page.texts])
    words &= found.lines.argmax(axis=1) < KINDS.index("table")
    streets = np.array([bool(_STREET.fullmatch(text)) for text in page.texts]) & words
    plain, apart = words[found.pairs].all(axis=1), second[:, 0] - first[:, 2] > ENTRY_GAP * height
    held = np.zeros(len(words), bool)
    held[found.pairs[plain & apart & streets[found.pairs].all(axis=1)]] = True
    stacked = (
        plain & (abs(first - second)[:, 0] < height) & (abs(first - second)[:, 1] < 2 * height)
    )
    for _ in range(ADDRESS_LINES):
        held[found.pairs[stacked & held[found.pairs[:, 0]], 1]] = True
    return np.where(held[found.pairs].all(axis=1), np.where(stacked, 1, -1) * abs(logits), logits)


def _is_possible(region: Region, rulings: RulingLines) -> bool:
    """A speck that was read as a letter is no heading, and a table has columns or ruled rows."""
    if region.kind == "heading":
        return sum(map(str.isalpha, region.text)) > 1 and len(region.text.encode()) > 2
    if region.kind == "table":
        ruled = centred_in(rulings.across, region.bbox).sum() > 1
        return len(region.rows) > 1 and (ruled or any(len(row) > 1 for row in region.rows))
    return True


def _untangle(regions: list[Region]) -> list[Region]:
    """Entries that were grouped across each other are read row by row."""
    loose = [region for region in regions if region.kind == "text" and not region.is_prose]
    boxes, tangled = boxes_of(loose), np.zeros(len(loose), bool)
    for region in loose:
        if len(region.rows) > 1 and centred_in(boxes, region.bbox).sum() > 1:
            overlaps = (boxes[:, :2] < region.bbox[2:]) & (boxes[:, 2:] > region.bbox[:2])
            tangled |= overlaps.all(axis=1)
    rows = text_rows([line for region in compress(loose, tangled) for line in region.lines])
    gone = set(compress(loose, tangled))
    return [r for r in regions if r not in gone] + [Region.of("text", row) for row in rows]


def _complete_tables(regions: list[Region], lattices: list[BBox]) -> list[Region]:
    """A table reaches to the edge of its ruled lattice, and holds whatever lies within it."""
    for table in sorted((r for r in regions if r.kind == "table"), key=lambda r: -len(r.lines)):
        if table not in regions:
            continue
        box = union([table.bbox, *(b for b in lattices if share_inside(table.bbox, b) > 0.5)])
        inside = centred_in(boxes_of(regions), box)
        parts = [region for region, within in zip(regions, inside, strict=True) if within]
        regions = [region for region, within in zip(regions, inside, strict=True) if not within]
        lines = [line for part in parts for line in part.lines]
        regions.append(replace(table, lines=lines, bbox=union([box, *(p.bbox for p in parts)])))
    return regions

"""Group a page's lines into regions. Every word ends up in exactly one."""

import re
from dataclasses import replace
from itertools import compress, pairwise, product

import numpy as np

from appliance.document import BBox, BlockType, Line
from appliance.geometry.boxes import boxes_of, centred_in, height_of, share_inside, union
from appliance.imaging.ruling_lines import RulingLines, ruled_grids
from appliance.intake.scan import TaggedLine
from appliance.layout.blocks import is_lettering
from appliance.layout.display_formulas import check_formula
from appliance.layout.figures import assemble_figures, find_drawings, find_large_shapes
from appliance.layout.graph import build_graph
from appliance.layout.network import cluster, predict
from appliance.layout.phrases import Phrases
from appliance.layout.region import Region
from appliance.layout.sketch import sketch_page
from appliance.layout.tagged import add_tag_votes, choose_tags, match_tags
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.stages import stage
from appliance.text.rows import line_height, text_rows

KINDS: tuple[BlockType, ...] = (
    "text", "heading", "list_item", "table", "figure", "caption",
    "header", "footer", "footnote", "formula", "code",
)  # fmt: skip
_CAPTION_OPENINGS = {
    "text": re.compile(r"(?:Fig\.|Figure|Table) ?\d[\d.-]*[.:] [A-Z]"),  # no sentence opens so
    "heading": re.compile(r"(?i:fig\.|figure|table) ?(?:[\d:]|[IVX]+\b)"),
}
MOST = 0.75  # of a lattice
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
    regions = [part for region in regions for part in _part_tables(region, regions)]
    regions = [part for region in regions for part in _part_lattices(region, lattices)]
    ruled = [box for box in lattices if _is_ruled_table(box, regions, rulings, drawings)]
    regions += [Region("table", [], box) for box in ruled]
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
    for members in cluster(len(weights), found.pairs, found.relations[:, 0]):
        own = phrases.rejoin(members)
        ranked = (
            Region.of(KINDS[n], own) for n in (-weights[members] @ found.lines[members]).argsort()
        )
        region = next(region for region in ranked if _is_possible(region, rulings))
        if (opening := _CAPTION_OPENINGS.get(region.kind)) and opening.match(region.text):
            region = Region.of("caption", own)
        region = check_formula(region) if region.kind == "formula" else region
        regions.append(replace(region, tags=choose_tags([own_tags[n] for n in members])))
    return regions


def _is_possible(region: Region, rulings: RulingLines) -> bool:
    """A speck or a bare number is no heading or note, and a table has columns or ruled rows."""
    if region.kind in ("heading", "footnote"):
        worded = sum(map(str.isalpha, region.text)) > 1 and len(region.text.encode()) > 2
        return worded and any(map(is_lettering, region.lines))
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


def _part_tables(table: Region, regions: list[Region]) -> list[Region]:
    """Tables whose rows happen to be level are two, if a caption lies among them."""
    if table.kind != "table":
        return [table]
    among = compress(regions, centred_in(boxes_of(regions), table.bbox))
    between = boxes_of([r for r in among if r.kind == "caption"])
    boxes = boxes_of(table.lines)
    for box, side in product(between, range(4)):
        axis = side % 2
        first = boxes[:, axis::2].mean(axis=1) < box[side]
        if (
            first.all()
            or not first.any()
            or boxes[first, axis + 2].max() > boxes[~first, axis].min()
        ):
            continue
        parts = [Region.of("table", list(compress(table.lines, own))) for own in (first, ~first)]
        if all(_has_columns(part) and not centred_in(box[None], part.bbox) for part in parts):
            return [piece for part in parts for piece in _part_tables(part, regions)]
    return [table]


def _part_lattices(table: Region, lattices: list[BBox]) -> list[Region]:
    """Ruled tables with a line's room between them are several, and what fills it is text."""
    if table.kind != "table":
        return [table]
    boxes = boxes_of(table.lines)
    own = sorted((box for box in lattices if centred_in(boxes, box).any()), key=lambda box: box[1])
    if len(own) < 2 or any(b[1] - a[3] < table.line_height for a, b in pairwise(own)):
        return [table]
    inside = np.array([centred_in(boxes, box) for box in own])
    rest = text_rows(list(compress(table.lines, inside.sum(axis=0) == 0)))
    if any(len(row) > 1 for row in rest):  # rows whose ruling lines were missed
        return [table]
    parts = [Region.of("table", list(compress(table.lines, within))) for within in inside]
    return parts + [Region.of("text", row) for row in rest]


def _has_columns(region: Region) -> bool:
    return sum(len(row) > 1 for row in region.rows) > 1


def _is_ruled_table(
    box: BBox, regions: list[Region], rulings: RulingLines, drawings: list[BBox]
) -> bool:
    """A lattice with words in it is a table, however empty it is, or full of prose.

    But a form's walls do not run through, and a chart has a drawing in its grid or labels round it.
    """
    walls = np.diff(rulings.within(box).down[:, 1::2])
    through = walls[walls > MOST * height_of(box)]
    regular = len(through) > 2 and through.sum() > walls.sum() / 2
    drawn = sum(share_inside(box, drawing) for drawing in drawings) > 1 - MOST
    met = [(region, share_inside(region.bbox, box)) for region in regions]
    met = [(region, share) for region, share in met if share]
    plain = all(region.kind != "table" and share > MOST for region, share in met)
    return bool(regular and met and plain and not drawn)


def _overlaps(region: Region, box: BBox) -> bool:
    return bool(centred_in(boxes_of(region.lines), box).any())


def _complete_tables(regions: list[Region], lattices: list[BBox]) -> list[Region]:
    """A table reaches to the edge of its ruled lattice, and holds whatever lies within it."""
    for table in sorted((r for r in regions if r.kind == "table"), key=lambda r: -len(r.lines)):
        if table not in regions:
            continue
        box = union([table.bbox, *(b for b in lattices if share_inside(table.bbox, b) > 0.5)])
        for other in regions:  # tables that overlap are pieces of one
            if other.kind == "table" and _overlaps(other, box):
                box = union([box, other.bbox])
        inside = centred_in(boxes_of(regions), box)
        parts = [region for region, within in zip(regions, inside, strict=True) if within]
        regions = [region for region, within in zip(regions, inside, strict=True) if not within]
        lines = [line for part in parts for line in part.lines]
        regions.append(replace(table, lines=lines, bbox=union([box, *(p.bbox for p in parts)])))
    return regions

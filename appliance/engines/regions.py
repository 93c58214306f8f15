"""Group a page's lines into regions. Every line ends up in exactly one."""

import numpy as np

from appliance.boxes import boxes_of, centred_in, grown, share_inside, union
from appliance.document import BlockType, Line
from appliance.engines.figures import with_figures
from appliance.engines.kinds import LARGER, with_kinds_settled
from appliance.engines.maths import with_formulas
from appliance.engines.paragraphs import as_paragraphs, with_options_attached
from appliance.engines.region import Region, has_entries, line_height, share_level
from appliance.engines.rules import Rules, ruled_grids
from appliance.engines.upright import Sheet
from appliance.intake.scan import Pixels
from appliance.recognize.layout import KINDS, Analysis

TOGETHER = 0.55
# Running heads and page numbers lie within this share of the page from its top or bottom.
FURNITURE_ZONE = 0.16
SIDE_ZONE = 0.08
# At least this share of the lines on the two sides of a table's gutter stand level.
LEVEL_IN_A_TABLE = 0.6


def find_regions(
    analysis: Analysis, sheet: Sheet, lines: list[Line], rules: Rules, drawn: Pixels
) -> list[Region]:
    """`drawn` is the ink that is neither text nor rules."""
    regions = [_region(analysis, lines, members) for members in _groups(analysis, len(lines))]
    regions = [part for region in regions for part in _side_by_side(region)]
    body = line_height(lines)
    regions = [part for region in regions for part in _without_title(region, body)]
    regions = [
        Region.of(_checked_kind(region, sheet.frame.size), region.lines) for region in regions
    ]
    regions = _with_whole_tables(_with_ruled_tables(regions, rules, sheet.ink.scale))
    regions = with_figures(sheet, regions, analysis.pictures, drawn)
    regions = as_paragraphs(with_formulas(regions))
    return with_options_attached(with_kinds_settled(sheet, regions))


def _groups(analysis: Analysis, count: int) -> list[list[int]]:
    groups = {number: [number] for number in range(count)}
    for a, b in analysis.links[analysis.togetherness > TOGETHER].tolist():
        small, large = sorted((groups[a], groups[b]), key=len)
        if small is not large:
            large += small
            groups.update(dict.fromkeys(small, large))
    return list({id(group): group for group in groups.values()}.values())


def _region(analysis: Analysis, lines: list[Line], members: list[int]) -> Region:
    own = [lines[number] for number in members]
    votes = np.sqrt([len(line.text) for line in own]) @ analysis.kinds[members]
    return Region.of(KINDS[int(votes.argmax())], own)


def _checked_kind(region: Region, size: tuple[int, int]) -> BlockType:
    """The network's label, unless the region's place or shape rules it out."""
    x0, y0, x1, y1 = (value / side for value, side in zip(region.bbox, size * 2, strict=True))
    if region.kind in ("header", "footer"):
        if len(region.rows) > 4 and region.is_prose:
            return "text"
        if y1 < FURNITURE_ZONE or x1 < SIDE_ZONE or x0 > 1 - SIDE_ZONE:
            return "header"
        numbering = y0 > 0.5 and len(region.text) < 12 and any(map(str.isdigit, region.text))
        return "footer" if y0 > 1 - FURNITURE_ZONE or numbering else "text"
    if region.kind == "table" and sum(len(row) > 1 or has_entries(row) for row in region.rows) < 2:
        return "text"
    in_columns = sum(len(row) > 2 and has_entries(row) for row in region.rows)
    return (
        "table"
        if region.kind == "text" and in_columns >= max(4, 0.7 * len(region.rows))
        else region.kind
    )


def _without_title(region: Region, body_height: float) -> list[Region]:
    """A document's title often stands as high on the page as a running head."""
    if region.kind != "header" or len(region.rows) < 2:
        return [region]
    *head, last = region.rows
    if line_height(last) < LARGER * max(body_height, line_height(head[0])):
        return [region]
    return [Region.of_rows("header", head), Region.of("heading", last)]


def _side_by_side(region: Region) -> list[Region]:
    """What stands beside a table, on rows of its own, is no part of it."""
    if region.kind != "table":
        return [region]
    lines = sorted(region.lines, key=lambda line: line.bbox[0])
    boxes, height = boxes_of(lines), region.line_height
    gaps = boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 2])
    for cut in np.flatnonzero(gaps > height) + 1:
        left, right = Region.of("table", lines[:cut]), Region.of("table", lines[cut:])
        if all(map(_stands_alone, (left, right))) and (
            share_level(left.lines, right.lines, height / 2) < LEVEL_IN_A_TABLE
        ):
            return _side_by_side(left) + _side_by_side(right)
    return [region]


def _stands_alone(side: Region) -> bool:
    """A single column of cells does not."""
    return len(side.rows) > 5 and (len(side.lines) > 1.2 * len(side.rows) or side.is_prose)


def _with_ruled_tables(regions: list[Region], rules: Rules, scale: float) -> list[Region]:
    """A lattice of rules with text in its cells is a table, whatever the network took it for."""
    for box, cells in ruled_grids(rules, scale):
        inside = [centred_in(boxes_of(region.lines), box) for region in regions]
        lines = [
            x
            for r, mask in zip(regions, inside, strict=True)
            for x, held in zip(r.lines, mask, strict=True)
            if held
        ]
        if not lines:
            regions = [*regions, Region("figure", [], box)]
        if len(lines) < max(4, 0.3 * cells):
            continue
        regions = [
            Region.of(
                "text" if region.kind == "table" else region.kind,
                [x for x, held in zip(region.lines, mask, strict=True) if not held],
            )
            if mask.any()
            else region
            for region, mask in zip(regions, inside, strict=True)
            if not mask.all()
        ]
        regions.append(Region("table", lines, box))
    return regions


def _with_whole_tables(regions: list[Region]) -> list[Region]:
    """The network leaves some cells out of a table, and splits some tables in two."""
    for table in sorted(regions, key=lambda region: -len(region.lines)):
        if table.kind != "table" or table not in regions:
            continue
        while len(parts := [region for region in regions if _is_part(region, table)]) > 1:
            lines = [line for part in parts for line in part.lines]
            table = Region("table", lines, union(part.bbox for part in parts))
            regions = [region for region in regions if region not in parts] + [table]
    return regions


def _is_part(region: Region, table: Region) -> bool:
    if region.kind == "table":
        return share_inside(region.bbox, table.bbox) > 0.15
    return share_inside(region.bbox, grown(table.bbox, 0.3 * table.line_height)) > 0.7

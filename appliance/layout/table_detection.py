"""Where a page's tables begin and end.

The layout network knows the tables of reports. On invoices and forms it misses some and runs
others into the addresses and totals beside them, so ruling lines and alignment have the last word.
"""

from itertools import pairwise
from statistics import median

import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import (
    boxes_of,
    centred_in,
    grown,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
)
from appliance.imaging.ruling_lines import RulingLines, ruled_grids
from appliance.layout.paragraphs import FLOWING
from appliance.layout.region import Region, without
from appliance.text.numbers import FIGURE
from appliance.text.rows import Row, has_entries, row_box, share_level, text_rows

# At least this share of the lines on the two sides of a table's gutter stand level.
LEVEL_IN_A_TABLE = 0.6
# Rows this many of their usual pitches apart may belong to different things.
BREAK = 1.3
# Beyond such a break, a table goes on only in rows that fill this share of its columns.
SAME_COLUMNS = 0.76
# It takes this many aligned rows, with this many entries each, to make a table of plain text.
LEAST_ROWS = LEAST_COLUMNS = 3
MOST_PITCH = 3.5  # line heights


def detect_tables(regions: list[Region], rulings: RulingLines, scale: float) -> list[Region]:
    """An empty lattice comes back as a figure without lines."""
    regions = [part for region in regions for part in _side_by_side(region)]
    regions = [part for region in regions for part in _trim(region)]
    for box, cells in ruled_grids(rulings, scale):
        regions = _claim_lattice(regions, box, cells)
    return _absorb_loose_cells(_claim_aligned_rows(regions))


def _side_by_side(region: Region) -> list[Region]:
    """What stands beside a table, on rows of its own, is no part of it."""
    if region.kind != "table":
        return [region]
    lines = sorted(region.lines, key=lambda line: line.bbox[0])
    boxes, height = boxes_of(lines), region.line_height
    gaps = boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 2])
    for cut in np.flatnonzero(gaps > height) + 1:
        left, right = Region.of("table", lines[:cut]), Region.of("table", lines[cut:])
        apart = share_level(left.lines, right.lines, height / 2) < LEVEL_IN_A_TABLE
        if apart and _stands_alone(left) and _stands_alone(right):
            return _side_by_side(left) + _side_by_side(right)
    return [region]


def _stands_alone(side: Region) -> bool:
    """A single column of cells does not."""
    return len(side.rows) > 5 and (len(side.lines) > 1.2 * len(side.rows) or side.is_prose)


def _trim(region: Region) -> list[Region]:
    """The table proper, and as text whatever was grouped with it above and below."""
    if region.kind != "table":
        return [region]
    paired = [row for row in region.rows if len(row) > 1]
    labelled = sum(row[0].text.endswith((":", "：")) for row in paired) > len(paired) / 2
    has_figures = any(FIGURE.fullmatch(line.text) for line in region.lines)
    if len(paired) < (2 if has_figures else max(2, 0.4 * len(region.rows))) or labelled:
        return [Region.of("text", region.lines)]
    bands = _bands(region.rows)
    columns = median(len(row) for row in max(bands, key=lambda band: sum(map(len, band))))
    full = [n for n, band in enumerate(bands) if max(map(len, band)) > SAME_COLUMNS * columns]
    first, last = full[0], full[-1]
    first -= first > 0 and len(bands[first - 1]) == 1 and len(bands[first - 1][0]) > 1  # a heading
    table = Region.of_rows("table", [row for band in bands[first : last + 1] for row in band])
    others = bands[:first] + bands[last + 1 :]
    return [table, *(part for band in others for part in _columns_of(band))]


def _bands(rows: list[Row]) -> list[list[Row]]:
    pitches = [(b[1] + b[3] - a[1] - a[3]) / 2 for a, b in pairwise(map(row_box, rows))]
    usual = float(np.percentile(pitches, 60))
    bands = [[rows[0]]]
    for pitch, row in zip(pitches, rows[1:], strict=True):
        if pitch > BREAK * usual:
            bands.append([])
        bands[-1].append(row)
    return bands


def _columns_of(rows: list[Row]) -> list[Region]:
    """Whether they are read across or down is for the reading order to decide."""
    columns: list[Region] = []
    for line in sorted((line for row in rows for line in row), key=lambda line: line.bbox[0]):
        joins = columns and shared_width(columns[-1].bbox, line.bbox) > 0
        columns.append(Region.of("text", [*(columns.pop().lines if joins else []), line]))
    return columns


def _claim_lattice(regions: list[Region], box: BBox, cells: int) -> list[Region]:
    """A ruled lattice with text in its cells is a table, whatever the network took it for."""
    everything = [line for region in regions for line in region.lines]
    inside = [
        everything[number] for number in np.flatnonzero(centred_in(boxes_of(everything), box))
    ]
    if not inside:
        return [*regions, Region("figure", [], box)]
    if len(inside) < max(4, 0.3 * cells):
        return regions
    rest = [
        part for r in without(regions, inside) for part in (_trim(r) if r not in regions else [r])
    ]
    return [*rest, Region("table", inside, box)]


def _claim_aligned_rows(regions: list[Region]) -> list[Region]:
    loose = [
        x for r in regions if r.kind in (*FLOWING, "figure") and not r.is_prose for x in r.lines
    ]
    runs: list[list[Row]] = []
    for row in text_rows(loose):
        if runs and _lines_up(runs[-1][-1], row):
            runs[-1].append(row)
        else:
            runs.append([row])
    for run in runs:
        figures = sum(bool(FIGURE.fullmatch(line.text)) for row in run for line in row[1:])
        wordy = sum(len(row[0].text) > 2 and not FIGURE.fullmatch(row[0].text) for row in run)
        if len(run) >= LEAST_ROWS and figures >= len(run) and wordy > len(run) / 2:
            table = Region.of_rows("table", run)
            regions = [*without(regions, table.lines), table]
    return regions


def _lines_up(above: Row, row: Row) -> bool:
    if min(len(above), len(row)) < LEAST_COLUMNS or not has_entries(row):
        return False
    top, bottom = row_box(above), row_box(row)
    under = sum(any(shared_width(line.bbox, other.bbox) > 0 for other in above) for line in row)
    close = bottom[1] - top[1] < MOST_PITCH * (bottom[3] - bottom[1])
    return close and under >= max(LEAST_COLUMNS, SAME_COLUMNS * max(len(above), len(row)))


def _absorb_loose_cells(regions: list[Region]) -> list[Region]:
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
        as_wide = shared_width(region.bbox, table.bbox) > 0.9 * max(
            map(width_of, (region.bbox, table.bbox))
        )
        touching = shared_height(region.bbox, table.bbox) > -0.7 * table.line_height
        return (as_wide and touching) or share_inside(region.bbox, table.bbox) > 0.15
    return share_inside(region.bbox, grown(table.bbox, 0.3 * table.line_height)) > 0.7

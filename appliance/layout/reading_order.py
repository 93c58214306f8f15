"""Reading order by recursive XY-cut: columns for prose, rows for forms and receipts."""

from collections.abc import Callable
from statistics import median

import numpy as np

from appliance.document import Line
from appliance.geometry.boxes import area_of, height_of, share_inside, union
from appliance.layout.paragraphs import FLOWING
from appliance.layout.region import Region
from appliance.text.numbers import FIGURE
from appliance.text.rows import line_height, share_level, text_rows

# In line heights: neighbouring boxes may overlap by this much and still be cut apart.
SLACK_ACROSS, SLACK_DOWN = 0.2, 0.35
# The share of the shorter column's lines that must have a partner for the two to be one list.
PAIRED = 0.7
MOST_INSETS = 6
LABEL_LENGTH = 30  # characters


def sort_by_reading_order(regions: list[Region]) -> list[Region]:
    """Regions that turn out to be the columns of a form come back as that form's rows."""
    height = line_height([line for region in regions for line in region.lines])
    headers = [region for region in regions if region.kind == "header"]
    footers = [region for region in regions if region.kind == "footer"]
    body = [region for region in regions if region.kind not in ("header", "footer")]
    return [region for part in (headers, body, footers) for region in _xy_cut(part, height)]


def _xy_cut(regions: list[Region], height: float) -> list[Region]:
    if len(regions) < 2:
        return regions
    columns = _cut(regions, 0, height)
    if len(columns) > 1:
        return [region for column in _order_columns(columns, height) for region in column]
    # A picture or a caption that the columns wrap round must not hide their gutter.
    insets = [region for region in regions if _is_wrapped(region, regions)]
    rest = [region for region in regions if region not in insets]
    if insets and len(_cut(rest, 0, height)) > 1:
        return _place_insets(_xy_cut(rest, height), insets)
    bands = _sections(_cut(regions, 1, height), height)
    if len(bands) > 1:
        return [region for band in bands for region in _xy_cut(band, height)]
    if all(region.kind in FLOWING and not region.is_prose for region in regions):
        return _as_rows(regions, height)  # a form's entries, grouped across each other
    # Something straddles every cut. Set aside the least that lets the rest be cut.
    inset = sorted(regions, key=lambda r: (r.is_prose, r.kind != "figure", area_of(r.bbox)))
    for count in range(1, min(len(regions) - 1, MOST_INSETS)):
        rest = inset[count:]
        if len(_cut(rest, 0, height)) > 1 or len(_cut(rest, 1, height)) > 1:
            return _place_insets(_xy_cut(rest, height), inset[:count])
    return sorted(regions, key=lambda region: (round(region.bbox[1] / height), region.bbox[0]))


def _is_wrapped(region: Region, regions: list[Region]) -> bool:
    return any(
        share_inside(region.bbox, other.bbox) > 0.05
        for other in regions
        if other.is_prose
        and other is not region
        and (region.kind == "figure" or area_of(other.bbox) > area_of(region.bbox))
    )


def _place_insets(ordered: list[Region], insets: list[Region]) -> list[Region]:
    """Each goes after the last region that starts above it and shares its column."""
    for inset in sorted(insets, key=lambda region: region.bbox[1]):
        x0, y0, x1, _ = inset.bbox
        above = [
            n
            for n, r in enumerate(ordered)
            if r.bbox[1] <= y0 and r.bbox[0] < x1 and r.bbox[2] > x0
        ]
        ordered.insert(above[-1] + 1 if above else 0, inset)
    return ordered


def _cut(regions: list[Region], axis: int, height: float) -> list[list[Region]]:
    """The groups that clear gaps part, along x (0) or y (1)."""
    slack = (SLACK_ACROSS, SLACK_DOWN)[axis] * height
    groups: list[list[Region]] = []
    reach = -np.inf
    for region in sorted(regions, key=lambda region: region.bbox[axis]):
        if region.bbox[axis] + slack > reach:
            groups.append([])
        groups[-1].append(region)
        reach = max(reach, region.bbox[axis + 2])
    return groups


def _sections(bands: list[list[Region]], height: float) -> list[list[Region]]:
    """Rejoin bands that share a gutter: paragraphs of two columns may end level by chance."""
    sections = bands[:1]
    for band in bands[1:]:
        last = sections[-1]
        has_columns = len(_cut(last, 0, height)) > 1
        gap = min(r.bbox[1] for r in band) - max(r.bbox[3] for r in last)
        # A column may start lower than its neighbour, but then only a little.
        could_join = has_columns or (len(_cut(band, 0, height)) > 1 and gap < 2 * height)
        if could_join and len(_cut(last + band, 0, height)) > 1:
            sections[-1] = last + band
        else:
            sections.append(band)
    return sections


def _order_columns(columns: list[list[Region]], height: float) -> list[list[Region]]:
    groups = [[columns[0]]]
    for column in columns[1:]:
        left = [region for part in groups[-1] for region in part]
        if _read_across(left, column, height):
            groups[-1].append(column)
        else:
            groups.append([column])
    return [
        _xy_cut(group[0], height)
        if len(group) == 1
        else _as_rows([r for c in group for r in c], height)
        for group in groups
    ]


def _as_rows(regions: list[Region], height: float) -> list[Region]:
    rows = []
    for band in _cut(regions, 1, height):
        if len(band) == 1:
            rows += band
        elif any(region.is_prose for region in band):
            rows += sorted(
                band, key=lambda region: (round(region.bbox[0] / height / 3), region.bbox[1])
            )
        else:
            lines = [line for region in band for line in region.lines]
            rows += [Region.of("text", row) for row in text_rows(lines)]
    return rows


def _read_across(left: list[Region], right: list[Region], height: float) -> bool:
    """Whether two columns are labels and their values, level with each other."""
    if any(region.kind not in FLOWING for region in left + right):
        return False
    labels, values = ([line for region in side for line in region.lines] for side in (left, right))
    if share_level(labels, values, height) < PAIRED:
        return False
    if _share(values, lambda text: bool(FIGURE.fullmatch(text))) > 0.5:
        return True
    if _share(labels, lambda text: text.endswith((":", "："))) > 0.4:
        return True
    if any(region.is_prose for region in left):
        return False
    # Two addresses side by side are level too, but have digits where labels have none.
    wordy = _share(labels, lambda text: any(map(str.isdigit, text)) and len(text) > 8) > 0.25
    single = height_of(union(line.bbox for line in labels + values)) < 2 * height
    return single or (median(len(line.text) for line in labels) < LABEL_LENGTH and not wordy)


def _share(lines: list[Line], test: Callable[[str], bool]) -> float:
    return sum(test(line.text) for line in lines) / len(lines)

"""Group a page's lines into regions. Every line ends up in exactly one."""

import numpy as np

from appliance.document import Line
from appliance.imaging.ruling_lines import RulingLines
from appliance.layout.classification import classify_blocks
from appliance.layout.display_formulas import detect_formulas
from appliance.layout.figures import detect_figures
from appliance.layout.paragraphs import form_paragraphs
from appliance.layout.questions import attach_options
from appliance.layout.region import Region, linked_groups, without
from appliance.layout.table_detection import detect_tables
from appliance.models.layout import KINDS, Analysis
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import line_height

TOGETHER = 0.55
# Running heads and page numbers lie within this share of the page from its top or bottom.
FURNITURE_ZONE = 0.16
SIDE_ZONE = 0.08
# A document's title often stands as high as a running head, but is this much larger than the body.
TITLE_SIZE = 1.28


def find_regions(
    analysis: Analysis, image: PageImage, lines: list[Line], rulings: RulingLines, drawn: Pixels
) -> list[Region]:
    """`drawn` is the ink that is neither text nor ruling lines."""
    body = line_height(lines)
    links = analysis.links[analysis.edge_probabilities > TOGETHER].tolist()
    groups = (_region(analysis, lines, members) for members in linked_groups(len(lines), links))
    regions = [part for group in groups for part in _check_furniture(group, image.frame.size, body)]
    regions = _demote_false_footers(regions)
    regions = detect_tables(regions, rulings, image.ink.scale)
    regions = detect_figures(image, regions, analysis.pictures, drawn)
    regions = form_paragraphs(detect_formulas(regions))
    return attach_options(classify_blocks(image, regions))


def _region(analysis: Analysis, lines: list[Line], members: list[int]) -> Region:
    own = [lines[number] for number in members]
    votes = np.sqrt([len(line.text) for line in own]) @ analysis.kinds[members]
    return Region.of(KINDS[int(votes.argmax())], own)


def _check_furniture(region: Region, size: tuple[int, int], body: float) -> list[Region]:
    """A header or footer stays one only where its place and its type allow."""
    if region.kind not in ("header", "footer"):
        return [region]
    x0, y0, x1, y1 = (value / side for value, side in zip(region.bbox, size * 2, strict=True))
    if len(region.rows) > 4 and region.is_prose:
        return [Region.of("text", region.lines)]
    if x1 < SIDE_ZONE or x0 > 1 - SIDE_ZONE:
        return [Region.of("header", region.lines)]
    if y1 < FURNITURE_ZONE:
        title = [
            x for x in region.lines if line_height([x]) > TITLE_SIZE * body and len(x.text) > 3
        ]
        head = without([Region.of("header", region.lines)], title)
        return [*head, Region.of("heading", title)] if title else head
    numbering = y0 > 0.5 and len(region.text) < 12 and any(map(str.isdigit, region.text))
    return [Region.of("footer" if y0 > 1 - FURNITURE_ZONE or numbering else "text", region.lines)]


def _demote_false_footers(regions: list[Region]) -> list[Region]:
    """What stands level with the body, like the second of two signatures, belongs to it."""
    foot = max(
        (
            r.bbox[3]
            for r in regions
            if r.kind != "footer" and len(r.text) > 3 and r.kind != "header"
        ),
        default=0,
    )
    return [
        Region.of("text", r.lines)
        if r.kind == "footer" and r.bbox[3] < foot + r.line_height / 2 and len(r.text) > 4
        else r
        for r in regions
    ]

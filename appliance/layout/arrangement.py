"""Put a page's regions in reading order: heads, the body, footnotes and feet."""

from dataclasses import replace

import numpy as np

from appliance.geometry.boxes import boxes_of
from appliance.imaging.ruling_lines import RulingLines
from appliance.layout.reading_order import APART, Outlines, describe_block, find_order
from appliance.layout.region import Region
from appliance.layout.segmentation import measure_line_height
from appliance.layout.tagged import follow_tags
from appliance.preprocess.page_image import PageImage
from appliance.stages import stage


@stage("layout")
def sort_by_reading_order(
    regions: list[Region], rulings: RulingLines, image: PageImage
) -> list[Region]:
    height = measure_line_height(image, [line for region in regions for line in region.lines])
    heads, notes, feet = (
        _sort([region for region in regions if region.kind == kind], rulings, height)
        for kind in APART
    )
    body = _sort([region for region in regions if region.kind not in APART], rulings, height)
    return heads + follow_tags(body) + notes + feet


def _sort(regions: list[Region], rulings: RulingLines, height: float) -> list[Region]:
    if len(regions) < 2:
        return regions
    traits = [
        describe_block(r.kind, r.text, len(r.lines), r.line_height / height if r.lines else 1)
        for r in regions
    ]
    boxes = (boxes / height for boxes in (boxes_of(regions), rulings.across, rulings.down))
    order = find_order(Outlines(next(boxes), np.array(traits), *boxes))
    return [replace(regions[number], order_confidence=sure) for number, sure in order]

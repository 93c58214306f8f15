"""The fast engine: find and read every line, then give the lines their structure."""

from collections.abc import Callable

import numpy as np

from appliance.document import Block, Checkbox, Line
from appliance.engines.formulas import read_formulas
from appliance.engines.overprint import doubt_covered_text, separate_seals
from appliance.executor import aside
from appliance.geometry.boxes import grown, height_of, share_inside, width_of, window
from appliance.geometry.transform import move_blocks
from appliance.imaging.ruling_lines import RulingLines, find_ruling_lines
from appliance.layout.blocks import set_heading_levels, text_block, tie_captions
from appliance.layout.display_formulas import number_of
from appliance.layout.reading_order import sort_by_reading_order
from appliance.layout.region import Region
from appliance.layout.segmentation import find_regions
from appliance.marks.barcodes import find_barcodes
from appliance.marks.checkboxes import find_checkboxes
from appliance.marks.seals import find_seals
from appliance.models.layout import Analysis
from appliance.models.loader import Models
from appliance.ocr.lines import drop_duplicates, read_lines
from appliance.ocr.missed_text import (
    drawn_ink,
    drop_false_detections,
    find_missed_text,
    flag_unread_text,
    read_inverted_text,
    read_missed_text,
)
from appliance.ocr.type_style import attach_leading_marks, mend_small_capitals
from appliance.ocr.vertical_text import join_vertical_text, split_figure_columns
from appliance.options import Options
from appliance.preprocess.deskew import deskew_by_lines
from appliance.preprocess.page_image import PageImage
from appliance.stages import stage
from appliance.tables.structure import read_table
from appliance.text.rows import line_height
from appliance.text.script import spellings_in

# A region with this many lines running up or down it, and no fewer than its level ones, is turned.
SIDEWAYS_LINES = 6


def read_blocks(
    models: Models,
    image: PageImage,
    options: Options,
    known: list[Line] | None = None,
    analyse: Callable[[list[Line]], Analysis] | None = None,
) -> list[Block]:
    """The page's blocks in reading order. `known` is its text, where that need not be read, and
    `analyse` gives its layout, where that is known too."""
    if options.subject == "table":
        table = _as_one_table(models, image, known or _read(models, image))
        _read_again(models, image, table, options)
        return table
    finding_codes = aside(find_barcodes, image.pixels)
    finding_seals = aside(find_seals, image.pixels)
    lines = known or drop_false_detections(
        join_vertical_text(models.reader, image, _read(models, image))
    )
    # Reading fills every core, and the next steps only one.
    analyse = analyse or _analyser(models, image)
    codes, seals = finding_codes.result(), finding_seals.result()
    lines = [x for x in lines if all(share_inside(x.bbox, code.bbox) < 0.8 for code in codes)]
    lines, stamps = separate_seals(image, lines, seals)

    height = line_height(lines) if lines else max(image.frame.size) / 60
    if not known:
        lines = drop_duplicates(lines + read_inverted_text(models, image, lines, height))
    rulings = find_ruling_lines(image.ink, height)
    drawn = drawn_ink(image, lines, rulings, [block.bbox for block in codes + stamps])
    if not known:
        mend_small_capitals(image, lines)
        lines = attach_leading_marks(image, lines, drawn)
    missed = find_missed_text(image, drawn, height)
    lines = lines + read_missed_text(models.reader, image, missed, height)
    checkboxes: list[Checkbox] = []
    if not image.orientation.vertical:
        checkboxes, lines = find_checkboxes(image.pixels, lines)
        lines = [line for line in lines if line.words]

    regions = find_regions(analyse(lines), image, lines, rulings, drawn)
    blocks = _ordered_blocks(models, image, regions, codes, rulings)
    _read_again(models, image, blocks, options)
    if options.formulas != "off":
        with stage("formulas"):
            read_formulas(models, image, blocks, inline=options.formulas == "all")
    _place_checkboxes(blocks, checkboxes)
    set_heading_levels(blocks)
    tie_captions(blocks)
    doubt_covered_text(blocks, seals)
    return blocks + stamps + flag_unread_text(image, missed, blocks, height)


def _analyser(models: Models, image: PageImage) -> Callable[[list[Line]], Analysis]:
    looking = aside(models.layout.encode_image, image.ink.grey)
    return lambda lines: models.layout.analyse(looking.result(), image.frame.size, lines)


def _read(models: Models, image: PageImage) -> list[Line]:
    return split_figure_columns(
        models.reader, image, read_lines(models.reader, image, image.polygons)
    )


def _read_again(models: Models, image: PageImage, blocks: list[Block], options: Options) -> None:
    if options.unirec != "off":
        from appliance.engines.second_reading import read_again

        read_again(models, image, blocks, options)


def _ordered_blocks(
    models: Models,
    image: PageImage,
    regions: list[Region],
    codes: list[Block],
    rulings: RulingLines,
) -> list[Block]:
    coded = {Region("barcode", [], code.bbox): code for code in codes}
    spellings = spellings_in(line.text for region in regions for line in region.lines)
    return [
        coded.get(region) or _block(models, image, region, rulings, spellings)
        for region in sort_by_reading_order([*regions, *coded])
    ]


def _as_one_table(models: Models, image: PageImage, lines: list[Line]) -> list[Block]:
    if not lines:
        return []
    region = Region("table", lines, (0, 0, *image.frame.size))
    return [read_table(models, image, region, find_ruling_lines(image.ink, region.line_height))]


def _block(
    models: Models,
    image: PageImage,
    region: Region,
    rulings: RulingLines,
    spellings: frozenset[str],
) -> Block:
    if region.kind == "table":
        return _sideways_table(models, image, region) or read_table(models, image, region, rulings)
    block = text_block(region, spellings)
    if region.kind == "formula":
        block.equation_number = number_of(region)
    return block


def _sideways_table(models: Models, image: PageImage, region: Region) -> Block | None:
    standing = sum(
        height_of(x.bbox) > 1.3 * width_of(x.bbox) and len(x.text) > 1 for x in region.lines
    )
    if standing < max(SIDEWAYS_LINES, len(region.lines) / 2):
        return None
    box = grown(region.bbox, round(np.median([width_of(line.bbox) for line in region.lines])))
    part = deskew_by_lines(
        models, PageImage.of(np.ascontiguousarray(image.pixels[window(box)])), None
    )
    blocks = _as_one_table(models, part, _read(models, part))
    shift = np.array([[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]])
    move_blocks(blocks, shift @ part.frame.to_scan, image.frame.size)
    return blocks[0] if blocks else None


def _place_checkboxes(blocks: list[Block], checkboxes: list[Checkbox]) -> None:
    for checkbox in checkboxes:
        home = max(blocks, key=lambda block: share_inside(checkbox.bbox, block.bbox))
        home.checkboxes.append(checkbox)

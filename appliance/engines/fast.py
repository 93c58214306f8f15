"""The fast engine: find and read every line, then give the lines their structure."""

from collections.abc import Callable

import numpy as np

from appliance.document import Block, Checkbox, Line
from appliance.engines.formulas import read_formulas
from appliance.engines.overprint import doubt_covered_text, without_seals
from appliance.executor import aside
from appliance.geometry.boxes import grown, height_of, share_inside, width_of, window
from appliance.geometry.transform import move_blocks
from appliance.imaging.ruling_lines import RulingLines, find_ruling_lines
from appliance.layout.blocks import set_heading_levels, text_block, tie_captions
from appliance.layout.display_formulas import number_of
from appliance.layout.reading_order import in_reading_order
from appliance.layout.region import Region
from appliance.layout.segmentation import find_regions
from appliance.marks.barcodes import find_barcodes
from appliance.marks.checkboxes import find_checkboxes
from appliance.marks.seals import find_seals
from appliance.models.layout import Analysis
from appliance.models.loader import Models
from appliance.ocr.lines import read_lines, without_repeats
from appliance.ocr.missed_text import (
    drawn_ink,
    read_banners,
    read_strays,
    stray_writing,
    unread_writing,
    without_scraps,
)
from appliance.ocr.type_style import mend_small_capitals, with_leading_marks
from appliance.ocr.vertical_text import with_columns_split, with_stacks_joined
from appliance.options import Options
from appliance.preprocess.deskew import upright_by_lines
from appliance.preprocess.page_image import PageImage
from appliance.stages import stage
from appliance.tables.structure import read_table
from appliance.text.rows import line_height
from appliance.text.script import spellings_in

# A region with this many lines running up or down it, and no fewer than its level ones, is turned.
SIDEWAYS_LINES = 6


def read_blocks(
    models: Models,
    sheet: PageImage,
    options: Options,
    known: list[Line] | None = None,
    analyse: Callable[[list[Line]], Analysis] | None = None,
) -> list[Block]:
    """The sheet's blocks in reading order. `known` is its text, where that need not be read, and
    `analyse` gives its layout, where that is known too."""
    if options.subject == "table":
        table = _as_one_table(models, sheet, known or _read(models, sheet))
        _read_again(models, sheet, table, options)
        return table
    finding_codes = aside(find_barcodes, sheet.pixels)
    finding_seals = aside(find_seals, sheet.pixels)
    lines = known or without_scraps(with_stacks_joined(models.reader, sheet, _read(models, sheet)))
    # Reading fills every core, and the next steps only one.
    analyse = analyse or _analyser(models, sheet)
    codes, seals = finding_codes.result(), finding_seals.result()
    lines = [x for x in lines if all(share_inside(x.bbox, code.bbox) < 0.8 for code in codes)]
    lines, stamps = without_seals(sheet, lines, seals)

    height = line_height(lines) if lines else max(sheet.frame.size) / 60
    if not known:
        lines = without_repeats(lines + read_banners(models, sheet, lines, height))
    rules = find_ruling_lines(sheet.ink, height)
    drawn = drawn_ink(sheet, lines, rules, [block.bbox for block in codes + stamps])
    if not known:
        mend_small_capitals(sheet, lines)
        lines = with_leading_marks(sheet, lines, drawn)
    strays = stray_writing(sheet, drawn, height)
    lines = lines + read_strays(models.reader, sheet, strays, height)
    checkboxes: list[Checkbox] = []
    if not sheet.orientation.vertical:
        checkboxes, lines = find_checkboxes(sheet.pixels, lines)
        lines = [line for line in lines if line.words]

    regions = find_regions(analyse(lines), sheet, lines, rules, drawn)
    blocks = _ordered_blocks(models, sheet, regions, codes, rules)
    _read_again(models, sheet, blocks, options)
    if options.formulas != "off":
        with stage("formulas"):
            read_formulas(models, sheet, blocks, inline=options.formulas == "all")
    _place_checkboxes(blocks, checkboxes)
    set_heading_levels(blocks)
    tie_captions(blocks)
    doubt_covered_text(blocks, seals)
    return blocks + stamps + unread_writing(sheet, strays, blocks, height)


def _analyser(models: Models, sheet: PageImage) -> Callable[[list[Line]], Analysis]:
    looking = aside(models.layout.look_at, sheet.ink.grey)
    return lambda lines: models.layout.analyse(looking.result(), sheet.frame.size, lines)


def _read(models: Models, sheet: PageImage) -> list[Line]:
    return with_columns_split(models.reader, sheet, read_lines(models.reader, sheet, sheet.strips))


def _read_again(models: Models, sheet: PageImage, blocks: list[Block], options: Options) -> None:
    if options.unirec != "off":
        from appliance.engines.second_reading import read_again

        read_again(models, sheet, blocks, options)


def _ordered_blocks(
    models: Models, sheet: PageImage, regions: list[Region], codes: list[Block], rules: RulingLines
) -> list[Block]:
    coded = {Region("barcode", [], code.bbox): code for code in codes}
    spellings = spellings_in(line.text for region in regions for line in region.lines)
    return [
        coded.get(region) or _block(models, sheet, region, rules, spellings)
        for region in in_reading_order([*regions, *coded])
    ]


def _as_one_table(models: Models, sheet: PageImage, lines: list[Line]) -> list[Block]:
    if not lines:
        return []
    region = Region("table", lines, (0, 0, *sheet.frame.size))
    return [read_table(models, sheet, region, find_ruling_lines(sheet.ink, region.line_height))]


def _block(
    models: Models, sheet: PageImage, region: Region, rules: RulingLines, spellings: frozenset[str]
) -> Block:
    if region.kind == "table":
        return _sideways_table(models, sheet, region) or read_table(models, sheet, region, rules)
    block = text_block(region, spellings)
    if region.kind == "formula":
        block.equation_number = number_of(region)
    return block


def _sideways_table(models: Models, sheet: PageImage, region: Region) -> Block | None:
    standing = sum(
        height_of(x.bbox) > 1.3 * width_of(x.bbox) and len(x.text) > 1 for x in region.lines
    )
    if standing < max(SIDEWAYS_LINES, len(region.lines) / 2):
        return None
    box = grown(region.bbox, round(np.median([width_of(line.bbox) for line in region.lines])))
    part = upright_by_lines(
        models, PageImage.of(np.ascontiguousarray(sheet.pixels[window(box)])), None
    )
    blocks = _as_one_table(models, part, _read(models, part))
    shift = np.array([[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]])
    move_blocks(blocks, shift @ part.frame.to_scan, sheet.frame.size)
    return blocks[0] if blocks else None


def _place_checkboxes(blocks: list[Block], checkboxes: list[Checkbox]) -> None:
    for checkbox in checkboxes:
        home = max(blocks, key=lambda block: share_inside(checkbox.bbox, block.bbox))
        home.checkboxes.append(checkbox)

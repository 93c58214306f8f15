"""The fast engine, step by step. Each step returns a new value and changes none that it is given.

Every box is in the frame of the page image. `assembly` moves them to the client's frame.
"""

import dataclasses
from collections.abc import Callable

from msgspec.structs import replace

from appliance.document import Block, Line
from appliance.engines.assembly import PageReading, ZoneReader
from appliance.engines.formulas import read_formulas
from appliance.engines.overprint import (
    doubt_covered_text,
    find_crossed_words,
    note_watermark,
    read_mark,
    separate_seals,
)
from appliance.engines.second_reading import read_again
from appliance.executor import aside
from appliance.geometry.transform import move_parts
from appliance.imaging.ruling_lines import RulingLines, find_ruling_lines
from appliance.intake.scan import Scan, TaggedLine
from appliance.layout.arrangement import sort_by_reading_order
from appliance.layout.blocks import set_levels, text_block, tie_captions
from appliance.layout.region import Region
from appliance.layout.segmentation import find_regions, measure_line_height
from appliance.marks.barcodes import drop_lines_in_codes
from appliance.marks.checkboxes import attach_checkboxes, find_checkboxes
from appliance.marks.colour import lift_marks
from appliance.marks.search import search_barcodes, search_boxes, search_seals
from appliance.marks.stamp_frames import find_stamp_frames
from appliance.marks.typed_checkboxes import find_typed_checkboxes
from appliance.models.loader import Models
from appliance.ocr import missed_text, unread_ink
from appliance.ocr.mending.drop_capitals import join_drop_capitals
from appliance.ocr.mending.lost_points import restore_points
from appliance.ocr.mending.overlaps import drop_doubled_characters
from appliance.ocr.mending.ruled_text import drop_ruling_bars
from appliance.ocr.pdf_text.lines import read_pdf_text
from appliance.ocr.type_style import attach_leading_marks, mend_small_capitals
from appliance.ocr.vertical_text import join_vertical_text, read_page_lines, separate_margin_stamps
from appliance.options import Options
from appliance.preprocess.dewarping import find_bend
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from appliance.tables.structure import read_table, read_whole_table, turn_sideways_table
from appliance.text.machine_zone import mend_fillers
from appliance.text.script import spellings_in


@dataclasses.dataclass(frozen=True)
class KnownForm:
    """A copy of an enrolled form, which needs neither detection nor most of the reading."""

    template: str
    image: PageImage  # in the template's frame
    lines: list[Line]  # all of the page's, printed and entered
    read_zones: ZoneReader


FormFinder = Callable[[PageImage], KnownForm | str | None]  # a string says why none was found


def read_scan(models: Models, scan: Scan, options: Options, find_form: FormFinder) -> PageReading:
    """The lines come from a PDF's own text, or else from an enrolled form, or else from pixels."""
    detector, reader = models.detector, models.reader
    as_embedded = options.rotation in (None, scan.embedded_turn)
    if as_embedded and (own := read_pdf_text(detector, reader, scan)):
        tags = [] if scan.embedded_turn else scan.tags
        blocks, rulings = read_blocks(models, own.image, options, own.lines, tags)
        return PageReading(own.image, blocks + own.asides, source="pdf_text", rulings=rulings)

    pixels, marks = lift_marks(scan.pixels)
    image = PageImage.of(pixels)
    found = find_form(image) if options.subject == "page" and options.rotation is None else None
    if form := found if isinstance(found, KnownForm) else None:
        image = form.image
        blocks, rulings = read_blocks(models, image, options, form.lines)
    else:
        image = detect_text(detector, reader, image, options.rotation)
        image = dataclasses.replace(image, coarse_rows=scan.coarse_rows)
        blocks, rulings = ([], None) if image.is_blank else _read_straight(models, image, options)
    if not (image.is_blank or blocks or marks):
        blocks = unread_ink.flag_unread_page(image)
    comments = [read_mark(detector, reader, image, mark) for mark in marks]
    blocks = doubt_covered_text(blocks, [comment.bbox for comment in comments], lifted=True)
    return PageReading(
        image,
        blocks + comments + note_watermark(image),
        template=form.template if form else None,
        template_mismatch=found if isinstance(found, str) else None,
        rulings=rulings,
        pen_marks=[x.bbox for x, mark in zip(comments, marks, strict=True) if mark.kind == "pen"],
        read_zones=form.read_zones if form else None,
    )


def _read_straight(
    models: Models, image: PageImage, options: Options
) -> tuple[list[Block], RulingLines | None]:
    """Bent paper is laid out as if it were flat, so that a table's rows stay rows."""
    if not (bend := find_bend(image)):
        return read_blocks(models, image, options)
    blocks, rulings = read_blocks(models, bend.straighten(image), options)
    return move_parts(blocks, bend.bend_boxes, image.frame.size), rulings and bend.bend_rulings(
        rulings, image
    )


def read_blocks(
    models: Models,
    image: PageImage,
    options: Options,
    known: list[Line] | None = None,
    tags: list[TaggedLine] | None = None,
) -> tuple[list[Block], RulingLines | None]:
    """An upright image's blocks, in reading order, and its rulings. Its lines may be known."""
    detector, reader = models.detector, models.reader
    if options.subject == "table":
        lines = known or read_page_lines(reader, image)
        blocks = read_whole_table(reader, models.table, image, lines)
        return read_again(lambda: models.crops, image, blocks, options.unirec), None

    # Recognition fills every core, and the steps that need only pixels run beside it.
    finding_codes, finding_seals = aside(search_barcodes, image), aside(search_seals, image)
    lines = known or read_page_lines(reader, image)
    sideways: list[Block] = []
    if not known:
        lines, sideways = separate_margin_stamps(reader, image, lines)
        lines = join_drop_capitals(detector, reader, image, lines)
        lines = join_vertical_text(reader, image, lines)
        lines = missed_text.drop_false_detections(lines)
        lines = mend_fillers(restore_points(drop_doubled_characters(lines)))
    height = measure_line_height(image, lines)
    finding_boxes = aside(search_boxes, image, height)
    rulings = find_ruling_lines(image.ink, height)
    codes, seals = finding_codes.result(), finding_seals.result()
    if not known:
        seals = seals + find_stamp_frames(image.ink, image.polygons, seals)
    lines = drop_lines_in_codes(lines, codes)
    lines, stamps = separate_seals(image, lines, seals)

    # Ink that the lines do not explain
    if not known:
        lines = lines + missed_text.read_inverted_text(detector, reader, image, lines, height)
        lines = missed_text.drop_duplicates(lines)
        lines = drop_ruling_bars(reader, image, lines, rulings, height)
    set_aside = [block.bbox for block in codes + stamps + sideways]
    drawn = missed_text.drawn_ink(image, lines, rulings, set_aside)
    if not known:
        lines = mend_small_capitals(image, lines)
        lines = attach_leading_marks(image, lines, drawn)
    missed = missed_text.find_missed_text(image, drawn, height)
    lines = lines + missed_text.read_missed_text(reader, image, missed, height)
    proposals = finding_boxes.result()
    checkboxes, lines = find_checkboxes(image.pixels, lines, rulings.down, set_aside, proposals)
    typed, lines = find_typed_checkboxes(image.ink, lines, rulings.down)

    # Layout
    regions = find_regions(image, lines, rulings, drawn, tags or [])
    blocks = _build_blocks(models, image, regions, codes, rulings)
    blocks = read_again(lambda: models.crops, image, blocks, options.unirec)
    blocks = read_formulas(lambda: models.formula, image, blocks, options.formulas)
    blocks = attach_checkboxes(blocks, checkboxes + typed)
    blocks = set_levels(blocks)
    crossed = [] if known else find_crossed_words(image.ink, lines)
    blocks = doubt_covered_text(blocks, seals + crossed, lifted=False)
    unread = unread_ink.flag_unread_text(image, missed, blocks, height)
    if not known:
        unread += unread_ink.flag_wiped_rows(image, blocks)
    blocks = tie_captions(sideways + unread_ink.flag_unspelt(blocks))  # once positions are final
    return blocks + stamps + unread, rulings


def _build_blocks(
    models: Models,
    image: PageImage,
    regions: list[Region],
    codes: list[Block],
    rulings: RulingLines,
) -> list[Block]:
    """One block for each region and barcode, in reading order."""
    coded = {code.bbox: code for code in codes}
    spellings = spellings_in(line.text for region in regions for line in region.lines)

    def build(region: Region) -> Block:
        if region.kind != "table":
            return coded[region.bbox] if region.kind == "barcode" else text_block(region, spellings)
        sideways = turn_sideways_table(models.detector, models.reader, models.table, image, region)
        return sideways or read_table(models.reader, models.table, image, region, rulings)

    regions = regions + [Region("barcode", [], box) for box in coded]
    return [
        replace(build(region), order_confidence=round(region.order_confidence, 2))
        for region in sort_by_reading_order(regions, rulings, image)
    ]

"""The three functions that do the work. The command line, the daemon and Ray only call these."""

from pathlib import Path

import numpy as np

from appliance import fields
from appliance.document import Block, Failure, Page, Summary
from appliance.engines import fast
from appliance.engines.overprint import SURE_UNDER_INK, comment_of, doubt_covered_text
from appliance.engines.quality import judge
from appliance.errors import BadOptionsError, PageboxError
from appliance.geometry.transform import move_blocks
from appliance.intake import files
from appliance.intake.scan import Scan
from appliance.marks.colour import lift_marks
from appliance.models.loader import Models
from appliance.ocr.lines import read_lines
from appliance.ocr.missed_text import flag_unread_page
from appliance.ocr.pdf_text import embedded_text
from appliance.options import Engine, Options
from appliance.preprocess.deskew import deskew_by_ink, deskew_by_lines
from appliance.preprocess.page_image import PageImage
from appliance.stages import stage
from appliance.tables.joining import join_tables
from appliance.templates.cache import TemplateCache


def count_pages(path: Path, options: Options) -> int:
    return files.count_pages(path, options.password)


def read_page(
    models: Models, path: Path, index: int, options: Options, templates: TemplateCache | None = None
) -> Page:
    """A page that cannot be decoded comes back with its error. Threads may call this at once."""
    engine = choose_engine(models, options)
    try:
        with stage("decode"):
            scan = files.load_page(path, index, options.password)
    except PageboxError as error:
        return Page(index, "error", error=Failure(error.code, str(error)))
    page = Page(index, "blank", *scan.size, scan.size_points, engine=engine, confidence=1.0)
    page.notes, page.review, page.form_values = scan.notes, scan.review, scan.form_values
    if options.subject == "formula":
        image, blocks = _read_formula(models, scan, options)
    elif engine == "unified":
        image, blocks = _read_unified(models, scan, options)
    elif options.rotation in (None, scan.embedded_turn) and (own := embedded_text(models, scan)):
        page.source = "pdf_text"
        image, blocks = own[0], fast.read_blocks(models, own[0], options, own[1])
    else:
        image, blocks, page.template = _read_fast(models, scan, options, templates)
    if blocks:
        page.status, page.blocks = "ok", blocks
        page.confidence, page.review = judge(image, blocks, scan.review)
        _place(page, image)
    return page


def finish_document(pages: list[Page], options: Options) -> Summary:
    found, line_items = fields.extract(pages, options)
    return Summary(
        failed_pages=[page.index for page in pages if page.status == "error"],
        flagged_pages=[page.index for page in pages if page.review],
        fields=found,
        line_items=line_items,
        tables=join_tables(pages),
    )


def choose_engine(models: Models, options: Options) -> Engine:
    if options.engine == "fast" and not models.reads_lines:
        raise BadOptionsError("the fast engine needs a bundle with a detector and a reader")
    engine = options.engine or ("fast" if models.reads_lines else "unified")
    if options.unirec != "off" and not (models.has_unirec and engine == "fast"):
        raise BadOptionsError(
            "`unirec` needs the fast engine, and a bundle whose formula model is UniRec"
        )
    return engine


def _read_fast(
    models: Models, scan: Scan, options: Options, templates: TemplateCache | None
) -> tuple[PageImage, list[Block], str | None]:
    pixels, marks = lift_marks(scan.pixels)
    image, known = PageImage.of(pixels), None
    if not image.ink.is_blank:
        if templates and options.subject == "page" and options.rotation is None:
            known = templates.read(models, image)
        image = known.image if known else deskew_by_lines(models, image, options.rotation)
    blank = image.is_blank and not known
    if known:
        blocks = fast.read_blocks(models, image, options, known.lines, known.analyse)
    else:
        blocks = [] if blank else fast.read_blocks(models, image, options)
    if not (blank or blocks or marks):
        blocks = flag_unread_page(image)
    comments = [comment_of(models, image, mark) for mark in marks]
    doubt_covered_text(blocks, [comment.bbox for comment in comments], SURE_UNDER_INK)
    return image, blocks + comments, known.template if known else None


@stage("unified")
def _read_unified(models: Models, scan: Scan, options: Options) -> tuple[PageImage, list[Block]]:
    from appliance.engines.unified import engine as unified

    image = PageImage.of(scan.pixels)
    if image.ink.is_blank:
        return image, []
    make_upright = deskew_by_lines if models.reads_lines else deskew_by_ink
    image = make_upright(models, image, options.rotation)
    if models.reads_lines and image.is_blank:
        return image, []
    image = image.standing()
    lines = scan.embedded_lines or (
        read_lines(models.reader, image, image.polygons) if models.reads_lines else []
    )
    draft = " ".join(line.text for line in lines)
    return image, unified.read_blocks(models.unified, image.pixels, options, draft)


@stage("formulas")
def _read_formula(models: Models, scan: Scan, options: Options) -> tuple[PageImage, list[Block]]:
    """A crop of one formula gives too little to turn it by, so it is taken as it comes."""
    image = PageImage.of(scan.pixels).turned_by(options.rotation or 0)
    if not image.ink.contrast:
        return image, []
    (reading,) = models.formula.read([image.pixels])
    block = Block("formula", (0, 0, *image.frame.size), reading.latex, round(reading.confidence, 3))
    reading.fill(block)
    return image, [block]


def _place(page: Page, image: PageImage) -> None:
    """Derive the client's boxes, once, from those of the page's frame."""
    upright = image.upright
    scan_height, scan_width = image.scan.shape[:2]
    to_client = np.diag([page.width / scan_width, page.height / scan_height, 1.0]) @ upright.to_scan
    if image.orientation.vertical:
        move_blocks(page.blocks, upright.from_scan @ image.frame.to_scan, upright.size)
    for block in page.blocks:
        block.upright_bbox = block.bbox
    move_blocks(page.blocks, to_client, (page.width, page.height))
    page.rotation, page.skew, page.mirrored = image.rotation, image.skew, image.orientation.mirrored
    page.upright_size = upright.size
    page.transform = (to_client / to_client[2, 2] + 0.0).round(9).tolist()  # + 0.0 drops -0.0

"""Choose an engine, and turn what it has read into the client's page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Block, Field, Line, Page, Phrase, Signature
from appliance.engines.quality import judge
from appliance.errors import BadOptionsError
from appliance.forms.pairs import find_pairs
from appliance.forms.signatures import find_signatures
from appliance.geometry.boxes import share_inside
from appliance.geometry.frame import Matrix
from appliance.geometry.transform import move_parts
from appliance.imaging.ruling_lines import RulingLines
from appliance.intake.scan import Scan
from appliance.models.loader import Models
from appliance.ocr.confidence.rating import settle_doubts
from appliance.options import Engine, Options
from appliance.preprocess.page_image import PageImage
from appliance.text.styles import apply_styles

ZoneReader = Callable[[list[Line]], dict[str, Field]]


@dataclass(frozen=True)
class PageReading:
    image: PageImage
    blocks: list[Block]  # in the image's frame
    source: Literal["pixels", "pdf_text"] = "pixels"
    template: str | None = None
    template_mismatch: str | None = None
    rulings: RulingLines | None = None  # of a whole page, which may then be a form
    pen_marks: list[BBox] = field(default_factory=list)  # lifted off the image
    read_zones: ZoneReader | None = None


def choose_engine(models: Models, options: Options) -> Engine:
    if options.engine == "fast" and not models.reads_lines:
        raise BadOptionsError("the fast engine needs a bundle with a detector and a reader")
    engine = options.engine or ("fast" if models.reads_lines else "unified")
    if options.unirec != "off" and not (models.has_unirec and engine == "fast"):
        raise BadOptionsError(
            "`unirec` needs the fast engine, and a bundle whose formula model is UniRec"
        )
    return engine


def assemble_page(index: int, scan: Scan, engine: Engine, reading: PageReading) -> Page:
    """Settle the doubts, judge the page, and only then move its boxes to the client's frame."""
    page = Page(index, "blank", *scan.size, scan.size_points, engine=engine, confidence=1.0)
    page.notes, page.review, page.form_values = scan.notes, scan.review, scan.form_values
    if not (reading.blocks or scan.comments):
        return page
    image, upright = reading.image, reading.image.upright
    blocks = settle_doubts(reading.blocks) + move_parts(scan.comments, image.frame.from_scan)
    apply_styles(blocks)
    quality = judge(image, blocks, scan.review)
    if image.orientation.vertical:
        blocks = move_parts(blocks, upright.from_scan @ image.frame.to_scan, upright.size)
    scan_height, scan_width = image.scan.shape[:2]
    to_client = np.diag([page.width / scan_width, page.height / scan_height, 1.0]) @ upright.to_scan
    _read_form(page, reading, blocks, to_client)
    return replace(
        page,
        status="ok",
        rotation=image.rotation,
        skew=image.skew,
        mirrored=image.orientation.mirrored,
        upright_size=upright.size,
        transform=(to_client / to_client[2, 2] + 0.0).round(9).tolist(),  # + 0.0 drops -0.0
        source=reading.source,
        template=reading.template,
        template_mismatch=reading.template_mismatch,
        confidence=quality.confidence,
        expected_errors=quality.expected_errors,
        review=quality.review,
        blocks=move_parts(blocks, to_client, scan.size, keep_upright=True),
    )


def _read_form(page: Page, reading: PageReading, blocks: list[Block], to_client: Matrix) -> None:
    """Give the page its pairs, signatures and zones, from blocks that are in the upright frame."""
    rulings, size = reading.rulings, (page.width, page.height)
    if rulings is None or reading.image.orientation.vertical:
        return
    text = [block for block in blocks if block.type not in ("comment", "formula", "code")]
    lines = [line for block in text for line in block.lines if line.words]
    checkboxes = [box for block in text for box in block.checkboxes]
    pairs = find_pairs(lines, checkboxes, rulings.across, rulings.down)
    phrases = [phrase for pair in pairs for phrase in (pair.key, pair.value)]
    phrases = move_parts(phrases, to_client, size, keep_upright=True)
    for pair, key, value in zip(pairs, phrases[::2], phrases[1::2], strict=True):
        page.pairs.append(replace(pair, key=key, value=value))
    signatures = find_signatures(lines, reading.image.ink, rulings, reading.pen_marks)
    page.zones = reading.read_zones(lines) if reading.read_zones else {}
    for name, entry in page.zones.items():
        box = entry.bbox or (0, 0, 0, 0)
        if entry.subtype == "signature" and entry.status == "ok":
            signatures = [one for one in signatures if not share_inside(one.bbox, box)]
            signatures.append(Signature(box, name))
        elif any(share_inside(box, mark) for mark in reading.pen_marks):
            entry.status, entry.reason = "doubtful", "a mark in coloured ink lies over it"
        entry.page = page.index
        entry.bbox = move_parts([Phrase("", box)], to_client, size)[0].bbox
    page.signatures = move_parts(signatures, to_client, size, keep_upright=True)

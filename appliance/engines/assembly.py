"""Choose an engine, and turn what it has read into the client's page."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace

from appliance.document import Block, Page
from appliance.engines.quality import judge
from appliance.errors import BadOptionsError
from appliance.geometry.transform import move_parts
from appliance.intake.scan import Scan
from appliance.models.loader import Models
from appliance.ocr.confidence.rating import settle_doubts
from appliance.options import Engine, Options
from appliance.preprocess.page_image import PageImage
from appliance.text.styles import apply_styles


@dataclass(frozen=True)
class PageReading:
    image: PageImage
    blocks: list[Block]  # in the image's frame
    source: Literal["pixels", "pdf_text"] = "pixels"
    template: str | None = None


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
        confidence=quality.confidence,
        expected_errors=quality.expected_errors,
        review=quality.review,
        blocks=move_parts(blocks, to_client, scan.size, keep_upright=True),
    )

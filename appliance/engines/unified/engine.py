"""The unified engine: one model reads the page, and the ink shows what it left out."""

import math
from collections.abc import Sequence

import numpy as np

from appliance.document import BBox, Block, Line, Reason
from appliance.engines.assembly import PageReading
from appliance.engines.overprint import note_watermark
from appliance.engines.unified.blocks import blocks_of, check_against_lines
from appliance.engines.unified.ink import (
    Run,
    enclosing,
    legible_parts,
    overstates,
    touching,
    unread_runs,
)
from appliance.engines.unified.passages import find_passages
from appliance.geometry.boxes import (
    boxes_of,
    centred_in,
    grown,
    height_of,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
    window,
)
from appliance.geometry.transform import move_parts
from appliance.imaging.ink import Ink
from appliance.intake.scan import Scan
from appliance.layout.blocks import tie_captions
from appliance.models.formula.reader import UnifiedFormulaReader
from appliance.models.loader import Models
from appliance.models.unified.model import UnifiedModel, UnifiedRequest
from appliance.models.unified.prompt import TileGrid, UnifiedTask
from appliance.ocr.lines import read_lines
from appliance.ocr.unread_ink import flag_wiped_rows
from appliance.options import Options
from appliance.pixels import Pixels
from appliance.preprocess.deskew import deskew_by_ink
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from appliance.stages import stage

# What a retry can mend.
INCOMPLETE: set[Reason] = {"unread_ink", "irregular_table", "generation_cut_short"}
FURNITURE = {"header", "footer"}
SURE_LINE = 0.9  # the reader's confidence, for a line that the model must have too
MOST_ROUNDS = 3  # of reading ink that is still uncovered; each must cover some
# An answer may have this many tokens for each component: small print runs together into words,
# and each lone word has a box.
TOKENS_FOR_A_COMPONENT, SPARE_TOKENS = 4, 400
GLYPHS_ALONG_A_TILE = 32  # letter heights; about as on a page of ordinary print
CLUSTER_REACH = np.array([-3, -1, 3, 1])  # letter heights; unread words this near are one patch
LOW_PATCH = 7  # letter heights; two or three lines
EDGE_SHARE = 0.15  # of the page's height; a crop's top and bottom are no place for furniture


@stage("unified")
def read_scan(models: Models, scan: Scan, options: Options) -> PageReading:
    """Where the bundle has a detector and a reader, they orient the page and give the draft."""
    image = PageImage.of(scan.pixels)
    if image.ink.is_blank:
        return PageReading(image, [])
    lines, seen = scan.embedded_lines, []
    if models.reads_lines:
        image = detect_text(models.detector, models.reader, image, options.rotation)
        if image.is_blank:
            return PageReading(image, [])
        image = image.standing()
        lines = lines or read_lines(models.reader, image, image.polygons)
        placed = move_parts(lines, image.frame.from_scan) if scan.embedded_lines else lines
        seen = [line for line in placed if line.confidence > SURE_LINE]
    else:
        image = deskew_by_ink(models.unified, image, options.rotation)
    draft = " ".join(line.text for line in lines)
    blocks = read_blocks(models.unified, image.pixels, options, draft, seen)
    return PageReading(image, blocks + note_watermark(image) + flag_wiped_rows(image, blocks))


def read_blocks(
    model: UnifiedModel,
    pixels: Pixels,
    options: Options,
    draft: str = "",
    seen: Sequence[Line] = (),
) -> list[Block]:
    """The blocks of an upright page, in reading order. Its likely text as `draft` saves time.

    No line that was `seen` by other means may be missing.
    """
    page = _Page(model, pixels, seen)
    if options.subject == "table":
        return page.retry_incomplete(page.read([page.whole], "table", draft)[0])
    longest_side = model.settings.tile_side * model.settings.tiles_along
    parts = page.read(legible_parts(page.ink, page.whole, longest_side), "page", draft)
    blocks = page.fill_gaps([block for part in parts for block in part])
    blocks = page.retry_incomplete(blocks)
    if options.formulas != "off":
        page.mend_formulas(blocks)
    return tie_captions(blocks)


class _Page:
    def __init__(self, model: UnifiedModel, pixels: Pixels, seen: Sequence[Line]) -> None:
        self.seen = seen
        self.model = model
        self.pixels = pixels
        self.ink = Ink(pixels)
        self.whole: BBox = (0, 0, pixels.shape[1], pixels.shape[0])

    def read(self, views: list[BBox], task: UnifiedTask, draft: str) -> list[list[Block]]:
        views = [view for view in views if self.ink.mask[self.ink.within(view)].any()]
        requests = [
            UnifiedRequest(
                self.pixels[window(view)],
                task,
                budget=self._budget(view),
                draft=draft,
                passages=find_passages(self.ink, view) if task == "page" else (),
            )
            for view in views
        ]
        return self._blocks(requests, views) or [[]]

    def fill_gaps(self, blocks: list[Block]) -> list[Block]:
        """Show the model what no block covers, alone; what it still skips is flagged."""
        unread = unread_runs(self.ink, blocks)
        for _ in range(MOST_ROUNDS):
            if not unread:
                break
            follows_on = bool(blocks) and "generation_cut_short" in blocks[-1].review
            found = self._read_remainder(blocks, unread)
            for block in found:
                blocks.insert(len(blocks) if follows_on else _place(block, blocks), block)
            unread = unread_runs(self.ink, blocks)
            if not found:
                break
        for box in _clusters(unread, self.ink):
            figure = next((b for b in blocks if b.type == "figure" and _meet(b.bbox, box)), None)
            if not figure:
                gap = Block("text", box, "", 0.0, review=["unread_ink"])
                blocks.insert(_place(gap, blocks), gap)
            elif "unread_ink" not in figure.review:
                figure.review.append("unread_ink")
        return blocks

    def retry_incomplete(self, blocks: list[Block]) -> list[Block]:
        """Read each incomplete table or paragraph again from its own crop."""
        doubted = [
            (place, block)
            for place, block in enumerate(blocks)
            if block.text and block.type != "formula" and INCOMPLETE.intersection(block.review)
        ]
        views = [self._view(block.bbox) for _, block in doubted]
        requests = [
            self._retry_request(block, view)
            for (_, block), view in zip(doubted, views, strict=True)
        ]
        replacements = {}
        for (place, first), second in zip(doubted, self._blocks(requests, views), strict=True):
            # Shown a lone paragraph, the model may say it twice.
            prose = "".join(block.text for block in second if block.type != "table")
            components = self.ink.components[
                centred_in(self.ink.components, self._view(first.bbox))
            ]
            if _is_better(second, first) and not overstates(prose, components):
                for block in second:
                    if first.type != "table" and block.type not in {"table", "formula", "figure"}:
                        block.type, block.level = first.type, first.level
                replacements[place] = second
        return [new for place, old in enumerate(blocks) for new in replacements.get(place, [old])]

    def mend_formulas(self, blocks: list[Block]) -> None:
        broken = {"invalid_latex", *INCOMPLETE}
        failed = [b for b in blocks if b.type == "formula" and broken.intersection(b.review)]
        crops = [self.pixels[window(block.bbox)] for block in failed]
        readings = UnifiedFormulaReader(lambda: self.model).read(crops)
        for block, reading in zip(failed, readings, strict=True):
            if not reading.problem:
                block.text = block.latex = reading.latex
                block.confidence = round(reading.confidence, 3)
                block.review = [r for r in block.review if r == "unverified_chinese"]

    def _blocks(self, requests: list[UnifiedRequest], views: list[BBox]) -> list[list[Block]]:
        readings = zip(self.model.read(requests), views, strict=True)
        found = [blocks_of(reading, view, self.pixels, self.ink) for reading, view in readings]
        edge = EDGE_SHARE * height_of(self.whole)
        for view, blocks in zip(views, found, strict=True):
            for block in blocks:
                at_edge = block.bbox[3] < edge or block.bbox[1] > height_of(self.whole) - edge
                if block.type in FURNITURE and view != self.whole and not at_edge:
                    block.type = "text"
        return [[check_against_lines(block, self.seen) for block in blocks] for blocks in found]

    def _read_remainder(self, blocks: list[Block], unread: list[Run]) -> list[Block]:
        paper = int(np.median(self.ink.paper[::8, ::8]))
        remainder = self.pixels.copy()
        for block in blocks:
            remainder[window(grown(block.bbox, self.ink.glyph_size / 2))] = paper
        box = union(run.bbox for run in unread)
        # Shown a line or two as a page, the model calls them a table or a picture.
        is_low = height_of(box) <= LOW_PATCH * self.ink.glyph_size
        is_text = is_low and len(_clusters(unread, self.ink)) == 1
        for shown in [box] if is_text else [run.bbox for run in unread]:
            place = window(grown(shown, self.ink.glyph_size / 2))
            remainder[place] = self.pixels[place]
        view = self._view(box, margin=4)
        task: UnifiedTask = "text" if is_text else "page"
        request = UnifiedRequest(
            remainder[window(view)], task, self._grid(view), self._budget(view)
        )
        return [
            block
            for block in self._blocks([request], [self._view(box) if is_text else view])[0]
            if block.text and any(share_inside(run.bbox, block.bbox) > 0.3 for run in unread)
        ]

    def _retry_request(self, block: Block, view: BBox) -> UnifiedRequest:
        crop, budget = self.pixels[window(view)], self._budget(view)
        if block.type != "table":
            return UnifiedRequest(crop, "page", self._grid(view), budget, draft=block.text)
        # Where the table is the whole image, only another grid makes it another view.
        grid = self._grid(view) if view == self.whole else None
        return UnifiedRequest(crop, "table", grid, budget)

    def _view(self, box: BBox, margin: float = 0.5) -> BBox:
        """The box with a margin of so many letters, within the page."""
        x0, y0, x1, y1 = grown(box, max(2, margin * self.ink.glyph_size))
        return x0, y0, min(x1, self.whole[2]), min(y1, self.whole[3])

    def _grid(self, view: BBox) -> TileGrid:
        """As many tiles as show the letters at a good size."""
        side = GLYPHS_ALONG_A_TILE * max(1, self.ink.glyph_size)
        most = self.model.settings.tiles_along
        rows, columns = (min(most, math.ceil(n / side)) for n in (height_of(view), width_of(view)))
        return rows, max(columns, min(2, most))

    def _budget(self, view: BBox) -> int:
        return SPARE_TOKENS + TOKENS_FOR_A_COMPONENT * int(
            centred_in(self.ink.components, view).sum()
        )


def _is_better(second: list[Block], first: Block) -> bool:
    """A complete reading, or failing that a fuller one, and never one that drops much."""
    gain = sum(len(block.text) for block in second) / len(first.text)
    reasons = {reason for block in second for reason in block.review}
    if INCOMPLETE & reasons:
        return gain > 1.1 and "generation_cut_short" not in reasons
    return gain > 0.9


def _meet(a: BBox, b: BBox) -> bool:
    return shared_width(a, b) > 0 and shared_height(a, b) > 0


def _clusters(runs: list[Run], ink: Ink) -> list[BBox]:
    boxes = boxes_of(runs)
    return list(map(enclosing, touching(boxes, boxes + ink.glyph_size * CLUSTER_REACH, ink)))


def _place(new: Block, blocks: list[Block]) -> int:
    """After the last block that is above it in its column, or beside it on the left."""

    def precedes(box: BBox) -> bool:
        if shared_width(box, new.bbox) > 0:
            return box[1] <= new.bbox[1]
        return box[0] < new.bbox[0] and shared_height(box, new.bbox) > 0

    end = len(blocks)
    while end > 1 and blocks[end - 1].type in FURNITURE:  # the model may leave a header for last
        end -= 1
    places = [place for place in range(end) if precedes(blocks[place].bbox)]
    higher = [place for place in range(end) if blocks[place].bbox[3] <= new.bbox[1]]
    return 1 + max(places or higher, default=-1)

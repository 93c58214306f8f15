"""The result types. The JSON Schema is generated from them."""

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter
from typing import Literal

import msgspec
from msgspec.structs import replace

from appliance.options import Engine, Turn

SCHEMA_VERSION = 1
DOUBTED_CONFIDENCE = 0.5  # the most that a field keeps once a check objects to it
CONFIRMED_CONFIDENCE = 0.999  # of a field that a second source gives too

BBox = tuple[int, int, int, int]

BlockType = Literal[
    "heading",
    "text",
    "list_item",
    "table",
    "formula",
    "figure",
    "caption",
    "header",
    "footer",
    "footnote",
    "code",
    "comment",
    "barcode",
]

Reason = Literal[
    "low_confidence",
    "doubtful_number",
    "unread_ink",
    "small_text",
    "unsure_orientation",
    "irregular_table",
    "invalid_latex",
    "generation_cut_short",
    "unverified_chinese",
    "covered_text",
    "incomplete_file",
]

FieldType = Literal["amount", "number", "date", "code", "name", "text"]

Verdict = Literal["accepted", "review", "rescan"]


class Word(msgspec.Struct, omit_defaults=True):
    """A run of characters between spaces; in Chinese, one character."""

    text: str
    bbox: BBox
    confidence: float
    doubtful: bool = False
    bold: bool = False
    italic: bool = False
    struck: bool = False  # such a word is in its block's `struck`, and in no line
    upright_bbox: BBox | None = None  # in the upright frame, where that differs from `bbox`


class TextRun(msgspec.Struct, omit_defaults=True):
    """A stretch of text in one style."""

    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False


class Line(msgspec.Struct, omit_defaults=True):
    """One printed line."""

    text: str
    bbox: BBox
    confidence: float
    words: list[Word]
    upright_bbox: BBox | None = None


class Cell(msgspec.Struct, omit_defaults=True):
    """A table cell, placed by its top left position in the grid, counted from 0."""

    row: int
    column: int
    text: str
    bbox: BBox
    confidence: float
    row_span: int = 1
    column_span: int = 1
    header: bool = False
    runs: list[TextRun] = []  # as for a block
    upright_bbox: BBox | None = None


class Checkbox(msgspec.Struct, omit_defaults=True):
    """A box or a round button to tick, and the text beside it."""

    bbox: BBox
    checked: bool
    label: str
    upright_bbox: BBox | None = None
    doubtful: bool = False  # whether it is ticked is not plain


class Phrase(msgspec.Struct, omit_defaults=True):
    """Words that belong together, on one line or several."""

    text: str
    bbox: BBox
    upright_bbox: BBox | None = None


class Pair(msgspec.Struct):
    """A label on a form, and what is entered for it."""

    key: Phrase
    value: Phrase
    confidence: float  # that they belong together, and that the value is read rightly


class Signature(msgspec.Struct, omit_defaults=True):
    """A place that is signed. Whose signature it is, and whether genuine, is not checked."""

    bbox: BBox
    label: str
    upright_bbox: BBox | None = None


class Block(msgspec.Struct, omit_defaults=True):
    """A paragraph, table, formula or other unit of the page."""

    type: BlockType
    bbox: BBox
    text: str
    confidence: float
    upright_bbox: BBox | None = None
    lines: list[Line] = []
    level: int | None = None  # of a heading; 1 is the highest
    tagged: bool = False  # its level is that of the PDF's own tag
    depth: int = 0  # of a list item: how many items it is nested in
    order_confidence: float = 1.0  # that the blocks before it are rightly before it
    html: str | None = None
    cells: list[Cell] = []
    latex: str | None = None
    equation_number: str | None = None
    caption_of: int | None = None  # the position, among the page's blocks, of what it describes
    checkboxes: list[Checkbox] = []
    symbology: str | None = None  # of a barcode
    review: list[Reason] = []
    runs: list[TextRun] = []  # where any word has a style: the text as printed, struck words too
    struck: list[Word] = []  # no `text` holds these


class Failure(msgspec.Struct):
    """Why a page could not be read."""

    code: str
    message: str


class EmbeddedInvoice(msgspec.Struct):
    """What a Factur-X or ZUGFeRD attachment states, unchecked, under the names of the fields."""

    kind: str
    fields: dict[str, str]
    line_items: list[dict[str, str]]


class PagePiece(msgspec.Struct):
    """One of several papers on a scan. It was straightened and read by itself."""

    bbox: BBox
    blocks: tuple[int, int]  # the position of its first block, and one past its last
    transform: list[list[float]]  # as for a page


class Page(msgspec.Struct):
    """One page. Every `bbox` is in pixels of the page as the client sent it."""

    index: int
    status: Literal["ok", "blank", "error"]
    width: int = 0
    height: int = 0
    size_points: tuple[float, float] | None = None
    rotation: Turn = 0
    skew: float = 0.0
    mirrored: bool = False
    upright_size: tuple[int, int] | None = None
    transform: list[list[float]] | None = None  # 3x3, from the upright frame to the client's
    engine: Engine | None = None
    source: Literal["pixels", "pdf_text"] = "pixels"
    template: str | None = None  # the enrolled form that the page was recognised as
    template_mismatch: str | None = None  # why it was none, where forms are enrolled
    zones: "dict[str, Field]" = {}  # what is entered in the template's zones
    confidence: float = 0.0
    review: list[Reason] = []
    notes: list[str] = []  # repairs made to the file; no reason to look
    form_values: dict[str, str] = {}  # a PDF's own form fields
    blocks: list[Block] = []
    pairs: list[Pair] = []
    signatures: list[Signature] = []
    error: Failure | None = None
    doubts: list[Reason] = []  # with fields: what would hold the page if its text were wanted
    expected_errors: float | None = None  # how many of its words are likely to be misread
    embedded_invoice: EmbeddedInvoice | None = None  # with fields, on a PDF's first page
    pieces: list[PagePiece] = []  # with fields or `split`, where several papers share it

    def mark_held(self) -> None:
        """Give a page that is held for a field's sake a reason that every client knows."""
        self.review = self.review or self.doubts or ["low_confidence"]

    def view_pieces(self) -> list["Page"]:
        """Each piece as a page with only its own blocks, and its own upright frame."""
        return [
            replace(self, blocks=self.blocks[slice(*p.blocks)], transform=p.transform, pieces=[])
            for p in self.pieces
        ]

    def without_lines(self) -> "Page":
        """A copy without lines and words, which are nine tenths of it and serve only fields."""
        return replace(self, blocks=[replace(block, lines=[]) for block in self.blocks])


class JoinedTable(msgspec.Struct):
    """A table that runs over several pages, without its repeated headers."""

    parts: list[tuple[int, int]]  # page index and block position of each piece
    html: str
    cells: list[Cell]


class Heading(msgspec.Struct):
    """An entry of the document's outline."""

    page: int
    block: int  # its position among the page's blocks
    level: int
    text: str


class Field(msgspec.Struct, omit_defaults=True):
    """A business value. Amounts are exact decimal strings and dates are ISO 8601."""

    value: str | None
    raw: str
    status: Literal["ok", "ambiguous", "doubtful", "missing"]
    confidence: float = 0.0
    page: int | None = None
    bbox: BBox | None = None
    currency: str | None = None
    candidates: list[str] = []
    reason: str | None = None  # why the status is not `ok`
    type: FieldType = "text"
    subtype: str | None = None  # of a text: `iban`, `tax_id` or `currency`
    required: bool = False  # the document is accepted only if this is `ok`
    why: list[str] = []  # with the option `explain`: what spoke for the value

    def doubt(self, reason: str) -> None:
        """Take away `ok`. A field that lacks it keeps its own reason."""
        if self.status == "ok":
            self.status, self.reason = "doubtful", reason
            self.confidence = min(self.confidence, DOUBTED_CONFIDENCE)

    def confirm(self, value: str | None) -> None:
        """Make the field `ok` with a value that a second source bears out."""
        self.value, self.status, self.confidence = value, "ok", CONFIRMED_CONFIDENCE
        self.candidates, self.reason = [], None

    def mark_ambiguous(
        self, candidates: Iterable[str], reason: str = "it can be read in more than one way"
    ) -> None:
        """Withdraw the value in favour of `candidates`, between which a person must choose."""
        self.value, self.status = None, "ambiguous"
        self.candidates, self.reason = list(candidates), reason


class VerdictReason(msgspec.Struct, omit_defaults=True):
    """Why a document is not accepted. The codes are an open set."""

    code: str
    message: str
    page: int
    field: str | None = None
    document: int | None = None  # with `split`: its position in `documents`


class Extent(msgspec.Struct, kw_only=True):
    """Where one document lies in a stack."""

    pages: list[int]
    kind: str | None = None
    bbox: BBox | None = None  # that of its piece, where several documents share its one page


class Subdocument(Extent, kw_only=True):
    """One document of a stack, with the findings that a file of its own would have."""

    confidence: float = 1.0  # that it starts and ends on these pages
    supplier: str | None = None
    verdict: Verdict = "accepted"
    reasons: list[VerdictReason] = []
    fields: dict[str, Field] = {}
    line_items: list[dict[str, Field]] = []
    taxes: list[dict[str, Field]] = []


class Summary(msgspec.Struct, kw_only=True):
    """What is known only once all pages are read."""

    verdict: Verdict = "accepted"
    reasons: list[VerdictReason] = []  # in the order of the pages
    kind: str | None = None  # given with fields
    supplier: str | None = None  # its id in the site's list, or else its name there
    failed_pages: list[int] = []
    flagged_pages: list[int] = []
    fields: dict[str, Field] = {}
    line_items: list[dict[str, Field]] = []
    taxes: list[dict[str, Field]] = []  # `rate`, `amount` and, where it is printed, `base`
    tables: list[JoinedTable] = []
    documents: list[Subdocument] = []  # with `split`; the fields are then theirs
    separator_pages: list[int] = []  # with `split`: the only pages that are in no document
    outline: list[Heading] = []
    paragraphs: list[list[tuple[int, int]]] = []  # those that run on: page and block of each part

    def __post_init__(self) -> None:
        self.reconcile()

    def reconcile(self) -> None:
        """Derive the verdict from the flags, for older results and a site's own pipeline."""
        if self.verdict != "accepted":
            return
        reasons = [VerdictReason("page_failed", "it was not read", i) for i in self.failed_pages]
        reasons += [VerdictReason("flagged", "it was flagged", i) for i in self.flagged_pages]
        reasons += [
            VerdictReason("field_in_doubt", f"`{name}` is {field.status}", field.page or 0, name)
            for name, field in self.fields.items()
            if field.status != "ok" and (field.required or self.kind is None)
        ]
        self.reasons = sorted(reasons, key=lambda reason: reason.page)
        self.verdict = "rescan" if self.failed_pages else "review" if reasons else "accepted"

    def reasons_on(self, page: int) -> list[VerdictReason]:
        first, last = (
            bisect_left(self.reasons, i, key=attrgetter("page")) for i in (page, page + 1)
        )
        return self.reasons[first:last]


class Document(Summary, kw_only=True):
    """The result for one file."""

    schema: int = SCHEMA_VERSION
    pages: list[Page]

    @classmethod
    def assemble(cls, pages: list[Page], summary: Summary) -> "Document":
        flagged = set(summary.flagged_pages)
        for page in pages:
            if page.index in flagged:
                page.mark_held()
        levels = {(heading.page, heading.block): heading.level for heading in summary.outline}
        for page in pages:
            for position, block in enumerate(page.blocks):
                block.level = levels.get((page.index, position), block.level)
        return cls(pages=pages, **{key: getattr(summary, key) for key in Summary.__struct_fields__})

"""A generated page and the exact truth about it."""

from dataclasses import dataclass, field
from typing import Literal

from appliance.document import Block, Line, Page
from appliance.pixels import Pixels

Language = Literal["en", "zh"]
Category = Literal["table", "formula", "text"]
Kind = Literal[
    "contract",
    "invoice",
    "vat_invoice",
    "receipt",
    "form",
    "paper",
    "table_page",
    "formula_page",
    "vertical",
    "table",
    "formula",
]

DPI = 150  # a common scanner setting, and small enough to draw quickly

_OUTSIDE_BODY = {"header", "footer", "table", "formula", "figure"}
_CATEGORIES: dict[Kind, Category] = {
    "invoice": "table",
    "vat_invoice": "table",
    "table_page": "table",
    "table": "table",
    "formula_page": "formula",
    "formula": "formula",
}


@dataclass(frozen=True)
class Sample:
    pixels: Pixels  # RGB
    kind: Kind
    language: Language
    blocks: list[Block]  # in reading order
    fields: dict[str, str] = field(default_factory=dict)
    line_items: list[dict[str, str]] = field(default_factory=list)
    locale: str | None = None  # whose way of writing dates and amounts the page follows

    @property
    def category(self) -> Category:
        return _CATEGORIES.get(self.kind, "text")

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block.lines]

    @property
    def text(self) -> str:
        """The body text, without tables, formulas, figures, headers and footers."""
        return "\n".join(block.text for block in self.blocks if block.type not in _OUTSIDE_BODY)

    def page(self) -> Page:
        """The result that a faultless engine would give."""
        height, width = self.pixels.shape[:2]
        return Page(0, "ok", width, height, confidence=1.0, blocks=self.blocks)

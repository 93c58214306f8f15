"""A tolerant parser of DocTags. Whatever the model wrote, all its text lands in some element."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from appliance.models.unified.syntax import BOXED_TAGS

GRID = 500  # coordinates run from 0 to this, over the image's width and height

CELL_TAGS = ("fcel", "ecel", "ched", "rhed", "srow", "lcel", "ucel", "xcel")
CHECKBOX_TAGS = ("checkbox_selected", "checkbox_unselected")
ELEMENT_TAGS = (*BOXED_TAGS, *CHECKBOX_TAGS, "chart", "paragraph", "references", "smiles")
# Groups and marks that say nothing of their own.
_SILENT = (
    r"doctag|(?:un)?ordered_list|group|inline|form|key_value_region|page_break|(?:key|value|link)_\d+"
    r"|_[\w+#]+_|\|\w+\||row_\d_col_\d|image|global-img|fake_token_around_image"
)
_NAMES = "|".join((*ELEMENT_TAGS, *CELL_TAGS, "nl", _SILENT))
# Anything else in angle brackets is the page's own text. The answer may end within a coordinate.
_TAG = re.compile(rf"<(/?)({_NAMES})>|<loc_(\d{{1,4}})>|<loc_\d*$")
_PICTURE_CLASS = re.compile(r"<[a-z_]+>")


@dataclass
class TaggedText:
    """Characters, each with the probability that the model gave it."""

    characters: str = ""
    sureness: list[float] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.characters.strip()

    @property
    def confidence(self) -> float:
        return float(np.mean(self.sureness)) if self.sureness else 1.0

    @property
    def weakest_digit(self) -> float:
        pairs = zip(self.characters, self.sureness, strict=True)
        return min((p for character, p in pairs if character.isdigit()), default=1.0)


@dataclass
class Element:
    tag: str
    coordinates: list[int] = field(default_factory=list)
    content: TaggedText = field(default_factory=TaggedText)
    rows: list[list[tuple[str, TaggedText]]] = field(default_factory=list)  # a table's cell tags
    closed: bool = False

    @property
    def box(self) -> tuple[int, int, int, int] | None:
        if len(self.coordinates) < 4:
            return None
        x0, y0, x1, y1 = (min(value, GRID) for value in self.coordinates[:4])
        return (x0, y0, x1, y1) if x0 <= x1 and y0 <= y1 else None


def parse_doctags(text: str, sureness: NDArray[np.float32]) -> list[Element]:
    """`sureness` has a probability for each character of `text`."""
    parser, start = _Parser(), 0
    for match in _TAG.finditer(text):
        parser.characters(text[start : match.start()], sureness[start : match.start()].tolist())
        start = match.end()
        closing, name, coordinate = match.groups()
        if coordinate:
            parser.coordinate(int(coordinate))
        elif name in ELEMENT_TAGS:
            (parser.close if closing else parser.open)(name)
        elif name in (*CELL_TAGS, "nl"):
            parser.cell(name)
    parser.characters(text[start:], sureness[start:].tolist())
    for element in parser.elements:
        element.rows = [row for row in element.rows if row]
    return parser.elements


class _Parser:
    def __init__(self) -> None:
        self.elements: list[Element] = []
        self._open: list[Element] = []

    @property
    def _current(self) -> Element | None:
        return self._open[-1] if self._open else None

    def open(self, tag: str) -> Element:
        """Only tables and pictures hold other elements; anything else still open ends here."""
        holders = {"picture", "chart"} if tag == "otsl" else {"picture", "chart", "otsl"}
        nests = tag in {"caption", "footnote", "otsl"}
        while self._current and not (nests and self._current.tag in holders):
            self._open.pop()
        self.elements.append(Element(tag))
        self._open.append(self.elements[-1])
        return self.elements[-1]

    def close(self, tag: str) -> None:
        """A wrong closing tag ends the innermost element all the same."""
        if self._open:
            tags = [element.tag for element in self._open]
            depth = tags.index(tag) if tag in tags else len(tags) - 1
            self._open[depth].closed = True
            del self._open[depth:]

    def coordinate(self, value: int) -> None:
        element = self._current
        if not element or (len(element.coordinates) >= 4 and not element.rows):
            element = self.open("text")
        element.coordinates.append(value)

    def cell(self, tag: str) -> None:
        element = self._current
        if not element or element.tag != "otsl":
            element = self.open("otsl")
        if tag == "nl" or not element.rows:
            element.rows.append([])
        if tag != "nl":
            element.rows[-1].append((tag, TaggedText()))

    def characters(self, text: str, sureness: list[float]) -> None:
        element = self._current
        if element and element.tag in {"picture", "chart"} and not _PICTURE_CLASS.sub("", text):
            return
        if not text.strip() and not (element and element.content.characters):
            return
        element = element or self.open("text")
        content = element.content
        if element.tag == "otsl":
            if not element.rows or not element.rows[-1]:
                self.cell("fcel")
            content = element.rows[-1][-1][1]
        content.characters += text
        content.sureness += sureness

"""Text in which every character remembers the word on the page that it came from."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from math import prod
from typing import NamedTuple

from appliance.document import BBox, Field
from appliance.geometry.boxes import union

HAN = "\u4e00-\u9fff"
_HYPHENS = "\u2010\u2011\u2012\u2212\ufe63"  # as typeset PDFs spell a minus, or a date's dashes
_VERTICAL = 1.6  # height over width; no level text of two characters is that narrow


class Area(NamedTuple):
    """A rectangle in the upright frame."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, areas: Iterable["Area"]) -> "Area":
        lefts, tops, rights, bottoms = zip(*areas, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def overlap(self, other: "Area") -> float:
        """The width that the two share; if negative, the gap between them."""
        right = self.right if self.right < other.right else other.right  # a third of min's time
        return right - (self.left if self.left > other.left else other.left)


@dataclass(frozen=True, eq=False)
class Token:
    page: int
    bbox: BBox  # in the client's frame
    area: Area
    confidence: float
    doubtful: bool
    estimated: bool = False  # the area is a share of its block's, not measured


@dataclass(frozen=True)
class Passage:
    """A tab in it stands for a wide gap on the page, and a newline for a wrapped line."""

    raw: str
    owners: tuple[Token | None, ...]  # one for each character

    @classmethod
    def join(cls, separator: str, parts: Iterable["Passage"]) -> "Passage":
        raws: list[str] = []
        owners: list[Token | None] = []
        for part in parts:
            owners += [None] * (len(separator) if raws else 0) + list(part.owners)
            raws.append(part.raw)
        return cls(separator.join(raws), tuple(owners))

    def __getitem__(self, span: slice) -> "Passage":
        return Passage(self.raw[span], self.owners[span])

    @cached_property
    def text(self) -> str:
        """`raw` with full-width forms and hyphens made plain, character for character."""
        return self.raw if self.raw.isascii() else "".join(map(_fold_character, self.raw))

    @cached_property
    def tokens(self) -> list[Token]:
        return list(dict.fromkeys(filter(None, self.owners)))

    @cached_property
    def starts(self) -> dict[Token | None, int]:
        """Where each token's text begins."""
        places = zip(reversed(self.owners), range(len(self.owners) - 1, -1, -1), strict=True)
        return dict(places)

    @cached_property
    def area(self) -> Area:
        tokens = self.tokens
        return tokens[0].area if len(tokens) == 1 else Area.around([token.area for token in tokens])

    @property
    def page(self) -> int:
        """The index of the page on which it starts."""
        return self.tokens[0].page

    @property
    def legibility(self) -> float:
        """Slips go together, so only its two least sure words count."""
        return prod(sorted(token.confidence for token in self.tokens)[:2])

    @property
    def is_vertical(self) -> bool:
        tall = self.area.height > _VERTICAL * (self.area.right - self.area.left)
        return tall and len(self.raw) > 1 and not self.tokens[0].estimated

    @cached_property
    def phrases(self) -> list["Passage"]:
        return self.split("[^\t]+")

    def split(self, piece: str) -> list["Passage"]:
        """The stretches that match `piece`."""
        return [self[match.start() : match.end()] for match in re.finditer(piece, self.text)]


def locate_field(field: Field, passage: Passage) -> None:
    """Record where the field was read: its printed text, its page and its box."""
    field.raw, field.page = " ".join(passage.raw.split()), passage.page
    field.bbox = union(token.bbox for token in passage.tokens)


@cache
def _fold_character(character: str) -> str:
    if character in _HYPHENS:
        return "-"
    folded = unicodedata.normalize("NFKC", character)
    # A footnote's mark is not one more digit.
    return folded if len(folded) == 1 and unicodedata.category(character) != "No" else character

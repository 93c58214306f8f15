"""How near a reading is to the truth. Every measure is in percent."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from apted import APTED, Config
from rapidfuzz.distance import Levenshtein

from appliance.document import Cell
from appliance.text.table_markup import rows_of

Pairs = Sequence[tuple[str, str]]  # the truth, and what was read

NUMBER = re.compile(r"-?\d+(?:[.,/:-]\d+)*")
SPACE_BY_CHINESE = re.compile(r" (?=[\u3000-\u9fff])|(?<=[\u3000-\u9fff]) ")
LATEX_SPACING = re.compile(r"\\(left|right|q?quad|mathrm)(?![a-zA-Z])|\\[,;:! ]|[{}\s]")


def character_error(pairs: Pairs) -> float:
    folded = [(_fold(truth), _fold(read)) for truth, read in pairs]
    edits = sum(Levenshtein.distance(truth, read) for truth, read in folded)
    return 100 * edits / sum(len(truth) for truth, _ in folded)


def exact_numbers(pairs: Pairs) -> float:
    """The share of numbers read with every digit, sign and separator right."""
    counts = [[Counter(NUMBER.findall(_fold(text))) for text in pair] for pair in pairs]
    right = sum((truth & read).total() for truth, read in counts)
    return 100 * right / sum(truth.total() for truth, _ in counts)


def latex_similarity(pairs: Pairs) -> float:
    return 100 - character_error(
        [(LATEX_SPACING.sub("", truth), LATEX_SPACING.sub("", read)) for truth, read in pairs]
    )


def teds(truth: list[Cell], read: list[Cell]) -> float:
    """Tree edit distance similarity, over rows, spans and the text of cells."""
    return _tree_similarity(_tree(truth), _tree(read))


def _fold(text: str) -> str:
    return SPACE_BY_CHINESE.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


@dataclass(frozen=True)
class _Node:
    kind: str
    text: str = ""
    children: tuple["_Node", ...] = ()

    @property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)


class _Costs(Config):  # type: ignore[misc]
    def rename(self, a: _Node, b: _Node) -> float:
        return Levenshtein.normalized_distance(a.text, b.text) if a.kind == b.kind else 1.0


def _tree(cells: list[Cell]) -> _Node:
    def leaf(cell: Cell) -> _Node:
        return _Node(f"{cell.row_span}x{cell.column_span}", _fold(cell.text).replace(" ", ""))

    rows = (_Node("row", children=tuple(map(leaf, row))) for row in rows_of(cells))
    return _Node("table", children=tuple(rows))


@functools.cache  # slow, and most candidates give the float model's table
def _tree_similarity(truth: _Node, read: _Node) -> float:
    distance = 0 if truth == read else APTED(truth, read, _Costs()).compute_edit_distance()
    return 100 * max(0.0, 1 - distance / max(truth.size, read.size))

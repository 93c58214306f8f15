"""How a value stands to the labels round it."""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from appliance.fields.matching.labels import Hit
from appliance.fields.matching.qualifiers import HARMLESS_REMARK
from appliance.fields.passage import HAN, Passage
from appliance.fields.profile import Position
from appliance.fields.text import DocumentText
from appliance.fields.values.currencies import MARK

_SIGHT = 70  # characters from a label to a value that may still be its
_WIDE = 14  # line heights; a name or a code this far from a label is likely in another column
_LINKS = "is are be shall will of on at as the this a an sum amount in no nr n du vom van del de"
_FILLER = re.compile(
    rf"""(?: {MARK} | \({HARMLESS_REMARK}\) | \ ?/\ ?[^\W\d][^\d\t:]{{2,30}}(?=[:\t])
    | [^\w。;] | [_ⓧº] | \d[\d.,]*\ ?% | [大小]写 | [为是即共计整于] | 含税 | \([DMYdmy/.-]+\)
    | (?i:\b(?:{"|".join(_LINKS.split())}
      | (?:mon|tue|wed|thu|fri|sat|sun)(?:\w{{0,3}}day)?)\b))*+""",
    re.VERBOSE,
)
# A word before a label may change its meaning, as in "shipping date".
_QUALIFIER = re.compile(
    rf"(?i)(?:\b(?!(?:the|this|an?|our|its|is|and) )[^\W\d_]{{2,}}\.?[ -]|(?![本该的其])[{HAN}])$"
)
_ENDS_A_CAPTION = re.compile(r"[ .)#]*(?:[:\t]|$)")
_SIDES: list[tuple[str, Position, int]] = [("above", "below", 2), ("below", "above", 1)]
_VALUE_FOLLOWS = re.compile(r"[\W_]*[A-Z]{0,4}\W?\d")


class Tie(NamedTuple):
    row: int
    hit: Hit
    position: Position  # of the value, from the label
    fit: str  # "close", or what comes between the two
    flaw: str  # of the label itself, if any

    @property
    def firm(self) -> bool:
        return self.fit == "close" and not self.flaw


def find_ties(text: DocumentText, row: int, start: int, value: Passage, kind: str) -> list[Tie]:
    """The labels before and after the value, over and under it, nearest first."""
    line, hits, end = text.rows[row], text.hits[row], start + len(value.raw)
    ties, count = [], bisect(hits, start, key=lambda hit: hit.end)
    for nearer, hit in enumerate(reversed(hits[max(0, count - 2) : count])):
        if start - hit.end < _SIGHT:
            fit = _classify_gap(
                line.text[hit.end : start], "behind a label" if nearer else "words apart"
            )
            left, right = line.owners[hit.end - 1], line.owners[start]
            apart = (right.area.left - left.area.right) / right.area.height if left and right else 0
            fit = "far" if fit == "close" and kind != "amount" and apart > _WIDE else fit
            ties.append(_make_tie(text, row, hit, "right", fit))
    following = bisect(hits, end - 1, key=lambda hit: hit.start)
    for hit in hits[following : following + 1]:
        if _FILLER.fullmatch(line.text, end, hit.start):
            ties.append(_make_tie(text, row, hit, "left", "close"))
    if "\n" not in line.text[max(0, start - _SIGHT) : start]:
        ties += _find_column_ties(text, row, start, value, kind)
    if kind == "amount":  # on curled paper, a label may fall into the next row
        for other, fit in ((row - 1, "a row lower"), (row + 1, "a row higher")):
            for hit in text.hits[other][-1:] if 0 <= other < len(text.rows) else ():
                served = _VALUE_FOLLOWS.match(text.rows[other].text, hit.end)
                ties.append(
                    _make_tie(text, other, hit, "right", fit + " than its value" * bool(served))
                )
    return ties


def is_caption(line: Passage, hit: Hit) -> bool:
    """Whether the label stands apart or has a colon, unlike the same word in a sentence."""
    apart = re.search(r"(?i)(?:^|\t)(?:the )?$", line.text[: hit.start][-len("\tthe ") :])
    ending = _ENDS_A_CAPTION.match(line.text, hit.end)
    return bool(ending and (apart or ending[0].endswith(":")))


def _classify_gap(gap: str, otherwise: str) -> str:
    if _FILLER.fullmatch(gap):
        return "close"
    return "values apart" if re.search(r"\d\d(?![\d.,]* ?%)", gap) else otherwise


def _find_column_ties(
    text: DocumentText, row: int, start: int, value: Passage, kind: str
) -> Iterator[Tie]:
    for side, position, reach in _SIDES:
        near = any(
            text.hits[max(0, row - 4) : row] if side == "above" else text.hits[row + 1 : row + 3]
        )
        column = text.find_column(row, start, side)[:reach] if near else ()
        for depth, (other, phrase) in enumerate(column):
            line = text.rows[other]
            first = line.starts[phrase.tokens[0]]
            hits = [hit for hit in text.hits[other] if 0 <= hit.start - first < len(phrase.raw)]
            if (
                hits
                and len(phrase.raw) < _SIGHT
                and phrase.area.overlap(value.area) > 0
                and not phrase.is_vertical
            ):
                hit = max(hits, key=lambda hit: line[hit.start : hit.end].area.overlap(value.area))
                fit = _classify_gap(phrase.text[hit.end - first :], "words apart")
                if kind not in ("name", "text") and _VALUE_FOLLOWS.match(line.text, hit.end):
                    fit = "past its value"
                yield _make_tie(text, other, hit, position, "rows apart" if depth else fit)
                break


def _make_tie(text: DocumentText, row: int, hit: Hit, position: Position, fit: str) -> Tie:
    qualified = _QUALIFIER.search(text.rows[row].text, max(0, hit.start - 20), hit.start)
    return Tie(row, hit, position, fit, "qualified" if qualified else "misread" * (not hit.exact))

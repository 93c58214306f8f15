"""Where a profile's labels occur in a text, in spite of spacing, case, accents and misreadings."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from appliance.fields.passage import HAN, Passage

_ALIKE = str.maketrans(
    "i°發號碼計額價單稱買賣銷購編總開應稅數戶項簽訂貨營業曰",
    "lo发号码计额价单称买卖销购编总开应税数户项签订货营业日",
)
_DIGIT_FOR_LETTER = re.compile("(?<=[a-z])[01](?=[a-z])")
_UNIT = re.compile(rf"[^\W\d_{HAN}]+|[{HAN}#]|\d+")
# Chinese forms spread a label over the width of its cell.
_JOINT = re.compile(rf"[ \n.,()/'’&、-]{{0,3}}|(?<=[{HAN}])\t")
_CAPTION = re.compile(r"(?:^|(?<=[\t:\d] )|(?<=\t))[a-z][a-z .]{3,28}[a-z](?=[ .]*(?:[^a-z .]|$))")
_CODE_GOES_ON = re.compile(r"[-/_]\d")
_LETTERS_TO_A_SLIP = 10  # a label of this length may have a second letter misread


class Hit(NamedTuple):
    start: int
    end: int
    keys: frozenset[str]
    exact: bool = True


def fold(text: str) -> str:
    """Lower case, no accents, and one of each set of look-alikes, character for character."""
    plain = text.lower() if text.isascii() else "".join(map(_remove_accent, text))
    return _DIGIT_FOR_LETTER.sub(lambda digit: "ol"[int(digit[0])], plain.translate(_ALIKE))


@cache
def key_of(label: str) -> str:
    return "".join(_UNIT.findall(fold(label)))


def keys_of(*groups: Iterable[str]) -> frozenset[str]:
    return frozenset(key_of(label) for labels in groups for label in labels)


class Labels:
    """Finds labels in a text.

    The longest label wins, so the "date" in "due date" is not found on its own.
    """

    def __init__(self, labels: Iterable[str]) -> None:
        self._keys = keys_of(labels)
        self._listed = sorted(self._keys)
        self._starts = {key[: end + 1] for key in self._keys for end in range(len(key))}

    def find(self, passage: Passage) -> list[Hit]:
        text = fold(passage.text)
        hits = {hit.start: hit for hit in self._find_exact(text)}
        for caption in _CAPTION.finditer(text):
            start, end = caption.span()
            exact = hits.get(start, Hit(start, start, frozenset()))
            # A label and the first letters of its value are no misreading of that label or another.
            if exact.keys and _CODE_GOES_ON.match(text, end):
                continue
            if (
                exact.end < end
                and (key := self._find_nearest(caption[0]))
                and key not in exact.keys
            ):
                for inside in range(start, end):
                    hits.pop(inside, None)
                hits[start] = Hit(start, end, frozenset([key]), exact=False)
        return sorted(hits.values())

    def _find_exact(self, text: str) -> Iterator[Hit]:
        units, reached = list(_UNIT.finditer(text)), 0
        for first, unit in enumerate(units):
            key, last, found = unit[0], first, None
            while unit.start() >= reached and key in self._starts:
                if key in self._keys:
                    found = Hit(unit.start(), units[last].end(), frozenset([key]))
                last += 1
                if last == len(units):
                    break
                if not _JOINT.fullmatch(text, units[last - 1].end(), units[last].start()):
                    break
                key += units[last][0]
            if found:
                reached = found.end
                yield found

    def _find_nearest(self, caption: str) -> str | None:
        key = re.sub("[ .]", "", caption)
        slips = (len(key) > len("date")) + (len(key) >= _LETTERS_TO_A_SLIP)
        best = process.extractOne(
            key, self._listed, scorer=Levenshtein.distance, score_cutoff=slips
        )
        return best[0] if best else None


@lru_cache(maxsize=32)
def compile_labels(labels: frozenset[str]) -> Labels:
    """A profile's labels take longer to prepare than a page takes to search."""
    return Labels(labels)


@cache
def _remove_accent(character: str) -> str:
    return unicodedata.normalize("NFKD", character.lower())[0]

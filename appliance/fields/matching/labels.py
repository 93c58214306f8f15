"""Where a profile's labels occur in a text, in spite of spacing, case and common misreadings."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from rapidfuzz.distance import Hamming

from appliance.fields.passage import HAN, Passage
from appliance.fields.values.numerals import CHINESE_NUMERALS

_LOOKALIKES = {"o": "[o0°]", "i": "[il1]", "l": "[il1]"}
_FOLDED = str.maketrans("0°i1", "ooll")
_SIMPLIFIED = str.maketrans(
    "發號碼計額價單稱買賣銷購編總開應稅數戶項簽訂貨營業曰",
    "发号码计额价单称买卖销购编总开应税数户项签订货营业日",
)
_LONG_WORD = re.compile("[A-Za-z]{4,}")
_SURE_SPELLING = 0.9  # a word read less surely than this may be one letter off a label's
_PUNCTUATION = r"[ \n.,()/'&-]{0,3}"
# A remark such as "(incl. 20% VAT)". One that holds, scales or limits an amount is not skipped.
_REMARK = re.compile(
    rf"""[. ]{{0,2}}\( (?![^()]*(?:thousand|million|\bex|\bnet|before|without|[未不][含税]|税前))
    ( (?:[^()\t\d{CHINESE_NUMERALS}] | \d[\d.]{{0,5}}\ ?(?:%|items?)){{1,40}} ) \)""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD_BEFORE = re.compile(rf"(?:(?<![\w-])[a-z][a-z/]+[ -]|[{HAN}]|\([^()]+)$", re.IGNORECASE)
_HARMLESS_BEFORE = re.compile(
    r"(?:\b(?:the|this|an?|our|its|is|and|aggregate|agreed|entire|overall) "
    r"|[本该的其]|本合同(?:含税)?)$",
    re.IGNORECASE,
)
# A share of the labelled thing, or a condition on it, is followed by some other value.
_PART_OR_CONDITION = re.compile(
    r"(?:(?:%|percent|per cent|half|part)\)?\sof|\b(?:if|when|where|unless))\s\w+\s$", re.IGNORECASE
)
_SHARE_AFTER = re.compile(r"的\s?(?:\d[\d.]*\s?%|[百千万]分之)")
# The same label in another language, up to the end of its caption.
_TRANSLATION = re.compile(r"\.? ?/ ?[^\W\d](?:[^\W\d]|[ .-]){2,30}(?=[:\t]|$)")
_LOOK_BACK = 24  # characters


@dataclass(frozen=True)
class Hit:
    start: int
    end: int
    keys: frozenset[str]  # of the label, and of one that is given in brackets after it
    qualified: bool  # a word before it may change its meaning, as in "shipping date"
    remark: str = ""  # what follows it in brackets


def key_of(label: str) -> str:
    return re.sub(r"[^\w#°]|_", "", label.lower()).translate(_FOLDED | _SIMPLIFIED)


def keys_of(*groups: Iterable[str]) -> frozenset[str]:
    return frozenset(key_of(label) for labels in groups for label in labels)


class Labels:
    """The longest label wins, so the "date" in "due date" is not found on its own."""

    def __init__(self, labels: Iterable[str]) -> None:
        ordered = sorted(set(labels), key=lambda label: (-len(key_of(label)), label))
        self._words = {word.lower() for label in ordered for word in _LONG_WORD.findall(label)}
        by_initial: defaultdict[str, list[str]] = defaultdict(list)
        for label in ordered:
            by_initial[key_of(_words_of(label)[0])[0]].append(_pattern(label))
        # So that at each place in a text, a few labels are tried and not hundreds.
        groups = (f"(?={_letter(key)})(?:{'|'.join(group)})" for key, group in by_initial.items())
        self._pattern = re.compile("|".join(groups) or "$^", re.IGNORECASE)

    def find(self, passage: Passage) -> list[Hit]:
        text = self._respelt(passage)
        hits: list[Hit] = []
        position = 0
        while text and (match := self._pattern.search(text, position)):
            start, position = match.span()
            keys, remarks = {key_of(match[0])}, ""
            if "(" in match[0] and text.startswith(")", position):
                position += 1
            while remark := _REMARK.match(text, position):
                keys.add(key_of(remark[1]))
                position, remarks = remark.end(), f"{remarks} {remark[1]}"
            translation = _TRANSLATION.match(text, position)
            if translation and not self._pattern.search(translation[0]):
                position = translation.end()
            before = text[max(0, start - _LOOK_BACK) : start]
            qualified = bool(_WORD_BEFORE.search(before) and not _HARMLESS_BEFORE.search(before))
            if before.endswith("(") and text.startswith("):", position):  # as in 发布方(乙方):
                position, qualified = position + 1, False
            if hits and text[hits[-1].end : start].strip(" .") == "/":  # two names of one value
                hits[-1] = replace(hits[-1], end=position, keys=hits[-1].keys | keys)
            elif not (_PART_OR_CONDITION.search(before) or _SHARE_AFTER.match(text, position)):
                hits.append(Hit(start, position, frozenset(keys), qualified, remarks))
        return hits

    def _respelt(self, passage: Passage) -> str:
        def mended(match: re.Match[str]) -> str:
            word, token = match[0].lower(), passage.owners[match.start()]
            if word in self._words or not token or token.confidence >= _SURE_SPELLING:
                return word
            alike = (known for known in self._words if len(known) == len(word))
            return min(
                (known for known in alike if Hamming.distance(known, word) == 1), default=word
            )

        return _LONG_WORD.sub(mended, passage.text.translate(_SIMPLIFIED))


@lru_cache(maxsize=32)
def labels_for(labels: frozenset[str]) -> Labels:
    """A profile's labels take longer to prepare than a page takes to search."""
    return Labels(labels)


def _words_of(label: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", label.lower().translate(_SIMPLIFIED))


def _letter(letter: str) -> str:
    return _LOOKALIKES.get(letter, re.escape(letter))


def _pattern(label: str) -> str:
    within = "[ .]?"
    if re.search(f"[{HAN}]", label):
        # Chinese forms spread a short label over the width of its cell.
        within = r"\s?" if len(label) < 4 else r"[ \n()、/]{0,3}"
    words = [within.join(map(_letter, word)) for word in _words_of(label)]
    key = key_of(label)
    before = "(?<![a-z])" if key[0].isascii() else ""
    after = "(?![a-z])" if key[-1].isascii() and key[-1] != "#" else ""
    return before + _PUNCTUATION.join(words) + after

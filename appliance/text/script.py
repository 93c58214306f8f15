"""What differs between Chinese and alphabetic text: word breaks, spaces and hyphens."""

import re
from collections.abc import Iterable

# For character classes: the ideographs, and those with kana and full-width punctuation.
HAN = "\u3400-\u9fff\uf900-\ufaff"
WIDE = f"{HAN}\u2e80-\u33ff\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
UNREAD = "\ufffd"  # stands for writing that the reader cannot spell
# Chinese has no spaces, so each of its characters is a word.
WORD = re.compile(f"[{WIDE}]|[^\\s{WIDE}]+")
_WIDE_CHARACTER = re.compile(f"[{WIDE}]")
_IDEOGRAPH = re.compile(f"[{HAN}]")
_BROKEN_WORD = re.compile(r"([^\W\d_][\w'’-]*[^\W\d_])[-‐¬]$")
_ADDRESS = re.compile(r"://|www\.|@")  # its hyphens are its own
# Halves that usually keep their hyphen, where the page itself does not show the word whole.
_HYPHENATED_STARTS = frozenset({"self", "non", "well", "half", "cross", "all", "ill", "so"})


def is_wide(character: str) -> bool:
    return bool(_WIDE_CHARACTER.match(character))


def chinese_share(text: str) -> float:
    return len(_IDEOGRAPH.findall(text)) / max(1, len(text))


def spellings_in(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(re.findall(r"[\w-]+", " ".join(texts).casefold()))


def join_lines(texts: Iterable[str], spellings: frozenset[str] = frozenset()) -> str:
    """The lines of a paragraph as running text, with words broken at line ends mended."""
    pieces: list[str] = []
    for text in filter(None, texts):
        if pieces:
            pieces[-1] = _end_line(pieces[-1], text, spellings)
        pieces.append(text)
    return "".join(pieces)


def _end_line(line: str, following: str, spellings: frozenset[str]) -> str:
    if is_wide(line[-1]) or is_wide(following[0]):
        return line
    broken = _BROKEN_WORD.search(line[-40:])
    rest = re.match(r"[\w-]+", following)
    if not (broken and rest):
        return line if re.search(r"\S[-—]$", line[-2:]) else line + " "
    if _ADDRESS.search(line.rpartition(" ")[2]):
        return line
    start, end = broken[1].casefold(), rest[0].casefold()
    if start + end in spellings:
        return line[:-1]
    compound = f"{start}-{end}" in spellings or start in _HYPHENATED_STARTS or "-" in start + end
    same_case = following[0].islower() or (following[:2].isupper() and broken[1].isupper())
    return line[:-1] if same_case and not compound else line

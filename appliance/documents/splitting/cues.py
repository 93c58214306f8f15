"""Finds the wording of cues.toml in a page's text."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

from appliance.fields.passage import HAN
from appliance.toml_files import read_toml

Cues = dict[str, set[tuple[str, ...]]]  # by group

_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+|\d+")


def fold_words(text: str) -> list[str]:
    """Without case or accents. Each Chinese character is a word."""
    plain = text.casefold()
    if not plain.isascii():
        plain = _ACCENT.sub("", unicodedata.normalize("NFKD", plain))
    return _WORD.findall(plain)


def find_cues(words: list[str]) -> Cues:
    found: Cues = defaultdict(set)
    by_first_word = _index_cues()
    for start, word in enumerate(words):
        for cue, group in by_first_word.get(word, ()):
            if tuple(words[start : start + len(cue)]) == cue:
                found[group].add(cue)
    return found


@cache
def _index_cues() -> dict[str, list[tuple[tuple[str, ...], str]]]:
    index = defaultdict(list)
    for group, listed in read_toml(Path(__file__).with_suffix(".toml"), dict[str, str]).items():
        for cue in map(fold_words, listed.split(",")):
            index[cue[0]].append((tuple(cue), group))
    return dict(index)

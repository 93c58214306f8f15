"""Text, made coarse enough to recur from one document to the next."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files

from appliance.fields.matching.labels import fold
from appliance.fields.passage import HAN
from appliance.fields.values.names import LEGAL_FORM

COUNTS = (0, 1, 2, 3, 5, 8, 13, 25)
_STEM = 6  # letters; endings vary with grammar and with the reader's slips
_WORD = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W\d_{HAN}]+|[{HAN}%@#]|\d[\d.,/:-]*)")
_LEXICON = tomllib.loads((files(__package__) / "lexicon.toml").read_text("utf-8"))
TRADES = frozenset(_LEXICON["trade"].split())
_KINDS = {fold(word): kind for kind, words in _LEXICON.items() for word in words.split()}
_JOINING = ("the", "and", "of", "for", "at", "s")
_BRACKETED = re.compile(r"(?<=\w)\s?\([^()]*\)?")
_PARTS = {
    "a company": LEGAL_FORM,
    "a registration": re.compile(
        r"(?i)^\W*[a-z]{0,3}\d{4,10} ?- ?[a-z]\W*$|^\W*\(\d{4,10} ?[a-z]?\)|税号"
        r"|\b(?:reg\w*|co|company|gst\w*|vat|tax|abn|tin|ust|btw|iva|nif|siret)\b.*\d{4}"
    ),
    "a contact": re.compile(r"(?i)\b(?:tel|phone|fax|www)\b|@\w+\.|\d{3}\W\d{3,4}\W\d{4}|电话"),
    "a time or a price": re.compile(r"\d[:.]\d\d\b|\d[/-]\d\d?[/-]\d\d"),
    "an address": re.compile(
        r"(?i)^\W*(?:no|lot|unit|level|suite|shop)?\W*[a-z]{0,2}-?\d\S* .*[^\W\d]{3}|[路街]"
        r"|[^\W\d]{2}[.,]? \d{1,5}[\w/]{0,4}[.,]?$|[^\W\d]{3},\s?\w+.*[,.]$|, [a-z]{2}$"
    ),
    "an office": re.compile(r"(?i)\b(?:title|its):|\b(?:president|officer|director|c[eof]o)\b"),
    "words": re.compile(rf"[^\W\d]{{3}}|[{HAN}]{{2}}"),
    "figures": re.compile(r"\d"),
    "marks": re.compile(r"\S"),
}


@lru_cache(maxsize=4096)
def stems(text: str) -> list[str]:
    """The stems of its words. Chinese counts in pairs of characters, and all numbers are alike."""
    words = (pair or word for pair, word in _WORD.findall(fold(text)))
    return ["0" if word[0].isdigit() else word[:_STEM] for word in words]


@lru_cache(maxsize=4096)
def shape(text: str) -> str:
    """`INV-0042` is `A-0`, and `Acme Ltd` is `Aa Aa`."""
    kinds = (
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds).replace("\n", " "))


@lru_cache(maxsize=4096)
def classify(line: str) -> str:
    """Which part of a letterhead a line looks like."""
    part = next((part for part, looks in _PARTS.items() if looks.search(line)), "nothing")
    kinds = classify_words(line) if part == "words" else []
    if kinds and {*kinds} <= {"paper", "speech", "role"}:
        return "a caption"
    if "place" in kinds and re.search(r"\d", line):
        return "an address"
    return "a place" if "place" in kinds[1:][-1:] else part


@lru_cache(maxsize=4096)
def classify_words(line: str) -> list[str]:
    """`Blue Moon Cafe & Bar` is `name name trade trade`. A town in brackets does not count."""
    words = re.findall(r"[^\W\d]+", fold(_BRACKETED.sub(" ", line[:80])))
    return [_KINDS.get(word, "name") for word in words if word not in _JOINING]

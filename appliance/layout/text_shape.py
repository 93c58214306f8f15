"""The shape of a line's text, as numbers: its sorts of character, how it opens and how it ends.

No network learns a word from these, so generated text needs no meaning.
"""

import re
import unicodedata
from functools import lru_cache
from math import log1p

import numpy as np

from appliance.scoring import Floats
from appliance.text.numbers import AMOUNT, FIGURE
from appliance.text.script import chinese_share

BULLETS = "•·▪■□●○◆◇➢➤►▶◦‣✓✔❖"
_NUMERAL = "[一二三四五六七八九十]{1,3}"
LIST_MARKER = re.compile(
    rf"[{BULLETS}]|[-–—*o](?: |$)|\[\d{{1,3}}\]|[（(](?:{_NUMERAL}|\d\d?)[)）]"
    rf"|(?:\d{{1,3}}|{_NUMERAL})[.)）、](?![\d.])|\(?(?:[a-zA-Z]|[ivx]{{2,4}})[.)](?: |$)"
)
SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)(?:[.、]? |\.?$|[.、]\D)")
EQUATION_NUMBER = re.compile(r"[(（]\s?[A-Z]?[.-]?\d{1,3}([.-]\d{1,3}){0,2}[a-z]?\s?[)）]")
SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)）\]]?[\d⁰¹²³⁴-⁹]{0,3}$")
_OPENINGS = [
    LIST_MARKER,
    SECTION_NUMBER,
    *map(
        re.compile,
        (
            r"(?:\d{1,2}|[A-Z])\.\d{1,2}(?:\.\d{1,2})*\.?(?: ?[A-Z一-鿿]|$)",
            rf"[IVX]{{1,4}}\.(?: |$)|{_NUMERAL}[、,，.．]|第.{{1,4}}[章节条部]",
            r"(?i)(?:chapter|part|section|appendix|annex|article|step|unit|example) [\dA-Z]+\b",
            r"(?i)(?:fig(?:ure|ura|\.)?|chart|exhibit|diagram|graph|photo|map|abb\.|图表?)"
            r" ?[\dIVX]",
            r"(?i)(?:tab(?:le|la|elle|leau|\.)|表) ?[A-Z]?[\dIVX]",
            r"(?i)(?:sources?|notes?|资料来源|来源|注) ?[:：.]|[*†‡]",
            r"(?i)[\dIVX. ]*(?:abstract|introduction|conclusions?|references|contents|summary"
            r"|(?:materials and )?methods|results|discussion|acknowledge?ments?|摘要|参考文献)$",
            r"[^:：,，。.]{1,24}[:：]",
            r"[\d⁰¹²³⁴-⁹]{1,3} ?[A-Z“h]",
            r"(?i)[-– ]*(?:page |p\. ?|第)?(?:\d{1,4}|[ivxl]{1,6})页?(?: ?(?:of|/) ?\d+)?[-– ]*$",
            r"\(?[A-Ea-e][.)）、．]",
        ),
    ),
]
_ANYWHERE = [
    AMOUNT,
    SENTENCE_END,
    *map(
        re.compile,
        (
            r"www\.|https?:|@\w|\.(?:com|org|edu)\b",
            r"©|[Cc]opyright|rights reserved|(?:doi|DOI)\b|ISSN|\bV(?:ol|OL)|Downloaded"
            r"|arXiv|Page \d",
            r"\b(?:19|20)\d\d\b",
            r"\. ?\. ?\. ?\.|…{2}|_{3}",
            r"[a-z]{2}\. [A-Z]",
            r" \d{1,4}$",
            r" (?:the|of|and|to|in|an?|for|with|that|is|are|by|or|on|as)$",
            r"\b(?:is|are|was|were|be|has|have|will|can|shall|we|it)\b",
            r"[;{}]$|\w\(.*\)|\w_\w|==|^(?:def|import|return|#|//|<\w)",
        ),
    ),
]
_WHOLE = [FIGURE, EQUATION_NUMBER]
_SORTS = {
    "stop": ".!?。！？",
    "comma": ",;，；、",
    "colon": ":：",
    "dash": "-‐–—¬",
    "opening": '([{（“‘"',
    "closing": ")]}）”’'",
    "bullet": BULLETS,
    "money": "$€£¥￥%",
    "space": " ",
}
SORTS = ("lower", "upper", "digit", "ideograph", "maths", "other", *_SORTS)
# In ems, between those of Times and Helvetica. Any other letter or digit takes half.
_ADVANCES = {" .,:;'’|!()[]-/iljtfrI": 0.29, "mwMW%—": 0.83, "ABCDEFGHKLNOPQRSTUVXYZ&": 0.68}


@lru_cache(maxsize=8192)
def _describe(code: int) -> tuple[int, float]:
    """A character's place in SORTS, and its width."""
    character = chr(code)
    if chinese_share(character):
        sort = "ideograph"
    elif unicodedata.category(character) == "Sm" or "α" <= character <= "ω" or code > 0x1D400:
        sort = "maths"
    elif character.isalnum():
        sort = "upper" if character.isupper() else "lower" if character.isalpha() else "digit"
    else:
        sort = next((name for name, members in _SORTS.items() if character in members), "other")
    usual = 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.5
    width = next((em for members, em in _ADVANCES.items() if character in members), usual)
    return SORTS.index(sort), width


def describe_texts(texts: list[str]) -> tuple[Floats, Floats]:
    """Each text's features, and its width in ems. None may be empty."""
    lengths = np.array(list(map(len, texts)))
    starts = lengths.cumsum() - lengths
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    distinct, which = np.unique(codes, return_inverse=True)
    sorts, widths = np.array(list(map(_describe, distinct.tolist())))[which].T
    flags = np.eye(len(SORTS), dtype=np.float32)[sorts.astype(int)]
    shares = np.add.reduceat(flags, starts) / lengths[:, None]
    parts = [np.sqrt(shares), flags[starts], flags[starts + lengths - 1], list(map(_match, texts))]
    return np.hstack(parts, dtype=np.float32), np.add.reduceat(widths, starts)


def _match(text: str) -> list[float]:
    words = text.split() or [text]
    long = [word for word in words if len(word) > 3]
    return [
        *(pattern.match(text) is not None for pattern in _OPENINGS),
        *(pattern.search(text) is not None for pattern in _ANYWHERE),
        *(pattern.fullmatch(text) is not None for pattern in _WHOLE),
        len(long) / len(words),
        sum(word[0].isupper() for word in long) / (len(long) or 1),
        log1p(len(text)) / 2,
        log1p(len(words)) / 2,
    ]

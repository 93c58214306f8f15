"""Text, made coarse enough to recur from one document to the next."""

import re
from functools import lru_cache

from appliance.fields.matching.labels import fold
from appliance.fields.passage import HAN

COUNTS = (0, 1, 2, 3, 5, 8, 13, 25)
_STEM = 6  # letters; endings vary with grammar and with the reader's slips
_WORD = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W\d_{HAN}]+|[{HAN}%@#]|\d[\d.,/:-]*)")


@lru_cache(maxsize=4096)
def stems(text: str) -> list[str]:
    """Chinese counts in pairs of characters, and all numbers are alike."""
    words = (pair or word for pair, word in _WORD.findall(fold(text)))
    return ["0" if word[0].isdigit() else word[:_STEM] for word in words]


@lru_cache(maxsize=4096)
def shape(text: str) -> str:
    """`INV-0042` is `A-0`, and `Acme Ltd` is `Aa Aa`."""
    kinds = (
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds).replace("\n", " "))

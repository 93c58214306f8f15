"""Whether a word was read rightly, by the labels that lie where it does.

Labellers are careless of case, spaces and loose punctuation. So a word is right if its letters and
digits are, with its minus sign and the points, colons and strokes between its digits.
"""

import re
import unicodedata
from itertools import accumulate

import numpy as np

from appliance.geometry.boxes import boxes_of
from appliance.text.script import WORD
from export.training.words.pages import KnownPage

_SIGNIFICANT = re.compile(r"[^\W_]|(?<=\d)[.:/](?=\d)|^-(?=\d+\.\d)")
_PLAIN_FORMS = str.maketrans(",‐‑–—−", ".-----")
LEAST_OVERLAP = 0.3  # of a word's height: how far a label must reach into it from the side
LEAST_COVERED = 0.7  # of a word's width; with less, the labels may lack some of its letters


def judge_words(page: KnownPage) -> list[bool | None]:
    """None for a word that no label covers, and for mere punctuation."""
    labels = sorted(page.labels, key=lambda label: label.bbox[0])
    boxes = boxes_of(labels)
    middles = boxes[:, 1::2].mean(axis=1)
    read = ["", *(_significant(word.text) for word in page.words), ""]
    verdicts = []
    for place, (x0, y0, x1, y1) in enumerate(page.boxes):
        shared = np.minimum(boxes[:, 2], x1) - np.maximum(boxes[:, 0], x0)
        level = (boxes[:, 1] < (y0 + y1) / 2) & ((y0 + y1) / 2 < boxes[:, 3])
        level |= (y0 < middles) & (middles < y1)
        under = np.flatnonzero(level & (shared > LEAST_OVERLAP * min(y1 - y0, x1 - x0)))
        printed = [_significant(word) for n in under for word in WORD.findall(labels[n].text)]
        is_judged = read[place + 1] and shared[under].sum() > LEAST_COVERED * (x1 - x0)
        verdicts.append(_is_printed(printed, *read[place : place + 3]) if is_judged else None)
    return verdicts


def _significant(word: str) -> str:
    plain = unicodedata.normalize("NFKC", word).casefold().translate(_PLAIN_FORMS)
    return "".join(_SIGNIFICANT.findall(plain))


def _is_printed(printed: list[str], before: str, word: str, after: str) -> bool:
    """The word may be a part of a printed one only if its neighbour was read as the rest."""
    text, breaks = "".join(printed), {0, *accumulate(map(len, printed))}
    for start in (n for n in range(len(text)) if text.startswith(word, n)):
        end = start + len(word)
        if (start in breaks or text[start - 1] == before[-1:]) and (
            end in breaks or text[end] == after[:1]
        ):
            return True
    return False

"""The two judgements: of what kind a page is, and whether it starts a new document."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import exp, log, log1p
from pathlib import Path
from typing import Self

from rapidfuzz import fuzz, process

from appliance.documents.splitting.outline import Features, Outline, PageNumber
from appliance.scoring import Logistic, Weights, find_weights, read_weights

WEIGHTS = "splitting"
KINDS = ("invoice", "receipt", "contract", "bank_statement", "id", "form", "letter", "other")

Belief = dict[str, float]  # the probability of each kind

_ALIKE = 85  # per cent, of two printings of a running head
_SAME_PAPER = 0.02  # the share by which a feeder's sheets of one size differ
_LATER_PAGES = 0.5  # their weight together, beside the first page's, in a document's kind
_SAME_WORDS = 0.6  # the share of their words that two copies of one form have in common
_LEAST = 1e-6  # of a belief, so that it has a logarithm


@dataclass(frozen=True)
class JudgedPage:
    outline: Outline
    belief: Belief


@dataclass(frozen=True)
class SplitModels:
    kinds: dict[str, Logistic]  # each against the rest
    cut: Logistic

    @classmethod
    def unpack(cls, weights: Weights) -> Self:
        kinds = {kind: Logistic.unpack(weights, kind) for kind in KINDS}
        return cls(kinds, Logistic.unpack(weights, "cut"))

    def pack(self) -> Weights:
        parts = (model.pack(name) for name, model in (self.kinds | {"cut": self.cut}).items())
        return {name: array for part in parts for name, array in part.items()}

    def judge(self, outline: Outline) -> JudgedPage:
        scores = {kind: model.probability(outline.content) for kind, model in self.kinds.items()}
        return JudgedPage(outline, _normalise(scores))


def load_models() -> SplitModels:
    return _unpack_once(find_weights(WEIGHTS))


@lru_cache(maxsize=1)
def _unpack_once(path: Path) -> SplitModels:
    return SplitModels.unpack(read_weights(path))


def pool_beliefs(beliefs: Sequence[Belief]) -> Belief:
    """A document's kind. Its later pages may be terms, notes or advertising."""
    first, *later = beliefs
    votes = {kind: sum(log(belief[kind]) for belief in later) for kind in KINDS}
    weight = _LATER_PAGES / max(1, len(later))
    return _normalise({kind: first[kind] * exp(weight * votes[kind]) for kind in KINDS})


def _normalise(scores: Belief) -> Belief:
    whole = sum(scores.values()) + _LEAST * len(scores)
    return {kind: (score + _LEAST) / whole for kind, score in scores.items()}


def describe_cut(
    first: JudgedPage, last: JudgedPage, page: JudgedPage, following: Outline | None
) -> Features:
    """The features of a cut before `page`.

    `first` and `last` are the ends of the document so far, which `page` may continue.
    """
    before, here = last.outline, page.outline
    features = {"always": 1.0} | here.opening | before.closing
    features |= _compare_numbers(
        before.number, here.number, following.number if following else None
    )
    features |= _compare_print(before, here) | _compare_values(first.outline, before, here)
    same_kind = max(sum(one.belief[k] * page.belief[k] for k in KINDS) for one in (first, last))
    features["same kind"] = same_kind
    features |= {f"after {kind}": share for kind, share in first.belief.items()}
    features |= {f"looks like {kind}": share for kind, share in page.belief.items()}
    billed = first.belief["invoice"] + first.belief["receipt"]
    features["a bill still without a total"] = billed * (not before.closing["has a total"])
    unsigned = "late signing" not in before.closing
    features["an unsigned contract"] = first.belief["contract"] * unsigned
    features["a contract's signatures"] = first.belief["contract"] * here.opening["signed early"]
    sides = sorted((first, page), key=lambda side: side.outline.content["machine-readable zone"])
    front, back = (side.outline.content for side in sides)
    unread = first is last and back["a card's zone"] and not front["machine-readable zone"]
    features["a card's two sides"] = unread * sides[0].belief["id"]
    is_zoned = here.content["machine-readable zone"]
    features["a zone of its own"] = is_zoned * (1 - features["a card's two sides"])
    # A few lines, such as a last page has, look like no kind, and so like no other kind either.
    distinct = (1 - same_kind) * max(page.belief.values())
    features["clearly of another kind"] = distinct * (not features["same head or foot"])
    return features


def _compare_numbers(
    before: PageNumber | None, here: PageNumber | None, after: PageNumber | None
) -> Features:
    features: Features = {}
    if here:
        form = "worded" if here.worded or here.total else "bare"
        expected = before.number + 1 if before else 2
        place = "first" if here.number == 1 else "next" if here.number == expected else "later"
        features[f"{form} {place} page"] = 1
    elif before and before.number > 1:
        features["the numbering stops"] = 1
    if before and before.total:
        features["the count is full" if before.number >= before.total else "pages are due"] = 1
    if after and after.number == 2 and not here:
        features["page 2 follows"] = 1
    return features


def _compare_print(before: Outline, here: Outline) -> Features:
    widths, heights = zip(before.size, here.size, strict=True)
    unlike = max(abs(a - b) / max(a, b, 1) for a, b in (widths, heights))
    shifts = [
        abs(a - b) / here.line_height for a, b in zip(before.margins, here.margins, strict=True)
    ]
    shared = len(before.words & here.words) / (min(len(before.words), len(here.words)) + 5)
    return {
        "other paper": unlike > _SAME_PAPER,
        "other type size": min(0.5, abs(log(before.line_height / here.line_height))),
        "same left margin": shifts[0] < 0.5,
        "same margins": max(shifts) < 1,
        "same head or foot": _share_line(before.head, here.head)
        or _share_line(before.foot, here.foot),
        "shared words": min(shared, 0.5),
        "the same words again": len(before.words & here.words)
        > _SAME_WORDS * len(before.words | here.words),
        "the next clause": bool(before.clauses and here.clauses)
        and 0 <= here.clauses[0] - before.clauses[-1] <= 1,
    }


def _compare_values(first: Outline, before: Outline, here: Outline) -> Features:
    references, dates = first.references | before.references, first.dates | before.dates
    known = references & (here.references | here.codes) or here.references & first.codes
    both_total = before.closing["has a total"] and here.closing["has a total"]
    same_amount = bool((before.amounts & here.amounts) - {"0.00", "0,00"})
    titles = [name for name in here.opening if name.startswith("line of") and name in first.opening]
    return {
        "same number": bool(known) and here.references <= references | first.codes,
        "other number": bool(references and here.references - references - first.codes),
        "a number of its own": bool(here.references) and not known,
        "shared codes": log1p(min(3, len((first.codes | before.codes) & here.codes))),
        "same date": bool(dates & here.dates),
        "other dates": bool(dates and here.dates) and not dates & here.dates,
        "same amount": same_amount,
        "a second total": both_total and not same_amount,
        "the same title again": bool(titles),
    }


def _share_line(ours: list[str], theirs: list[str]) -> bool:
    worded = (text for text in ours if sum(map(str.isalpha, text)) > 5)
    return any(
        process.extractOne(t, theirs, scorer=fuzz.ratio, score_cutoff=_ALIKE) for t in worded
    )

"""Several readings of the same ink, made one. How far they agree is kept as evidence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from appliance.models.ctc import RISKS, Reading
from appliance.text.doubt import Doubt
from appliance.text.numbers import NUMBER

_RETRIED, _VOTED, _UNSURE, _DIFFER = map(
    RISKS.index, ("retried", "voted", "others_unsure", "others_differ")
)
# A reading that leaves a character out cannot say how sure it is of that.
SURE_OF_NOTHING = 0.5
_UNSPACED, _SINGLY_SPACED = re.compile(r"\S+"), re.compile(r"\S+(?: (?= *\S))?")


def vote(best: Reading, others: Sequence[Reading]) -> Reading:
    """The best reading, with each character and each gap as most of the readings have it.

    A reading counts by how sure it is there. The spaces stay, since every view drops some.
    """
    base = _keep(best, _UNSPACED)
    ballots = [_align(base, _keep(one, _UNSPACED)) for one in (best, *others) if one.text]
    places = [place for place, character in enumerate(best.text) if character != " "]
    parts = []
    for slot, cast in enumerate(zip(*ballots, strict=True)):
        tally = Counter[str]()
        for part, weight in cast:
            tally[part.text] += weight
        won = max(tally, key=tally.__getitem__)
        parts.append(next(part for part, _ in cast if part.text == won))
        if slot % 2 and slot // 2 + 1 < len(places):
            parts.append(best[places[slot // 2] + 1 : places[slot // 2 + 1]])
    voted = _keep(Reading.join(parts), _SINGLY_SPACED)
    return replace(voted, centres=np.sort(voted.centres))


def _keep(reading: Reading, pattern: re.Pattern[str]) -> Reading:
    runs = (reading[slice(*run.span())] for run in pattern.finditer(reading.text))
    return Reading.join([reading[:0], *runs])


def _align(base: Reading, other: Reading) -> list[tuple[Reading, float]]:
    """What the other has in each slot of the base, and how surely. Even slots are the gaps."""
    spans = []
    place = 0
    edits = Levenshtein.editops(base.text, other.text)
    added = Counter(edit.src_pos for edit in edits if edit.tag == "insert")
    dropped = {edit.src_pos for edit in edits if edit.tag == "delete"}
    for slot in range(2 * len(base.text) + 1):
        length = slot // 2 not in dropped if slot % 2 else added[slot // 2]
        spans.append((place, place + length))
        place += length
    chances = other.probabilities.tolist()
    return [
        (other[a:b], min(chances[a:b]) if b > a else min(chances[max(0, a - 1) : a + 1]))
        for a, b in spans
    ]


def weigh_agreement(best: Reading, others: Sequence[Reading]) -> Reading:
    """The reading, with what the others say of each of its characters."""
    doubts, risks = best.doubts.copy(), best.risks.copy()
    for number in NUMBER.finditer(best.text):
        if 2 * sum(number[0] not in NUMBER.findall(other.text) for other in others) >= len(others):
            doubts[slice(*number.span())] |= Doubt.PASSES_DISAGREE
    risks[:, _RETRIED], risks[:, _VOTED] = 1, len(others) > 1
    for other in others:
        for edit in Levenshtein.opcodes(best.text, other.text):
            start, end, theirs = edit.src_start, edit.src_end, slice(edit.dest_start, edit.dest_end)
            chances = other.probabilities[theirs]
            if edit.tag == "equal":
                risks[start:end, _UNSURE] += (1 - chances) / len(others)
            elif (best.text[start:end] + other.text[theirs]).strip():
                reach = start == end  # what only the other has counts against both neighbours
                sure = chances.max(initial=SURE_OF_NOTHING)
                risks[max(0, start - reach) : end + reach, _DIFFER] += sure / len(others)
    return replace(best, doubts=doubts, risks=risks)

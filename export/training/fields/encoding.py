"""An example as the numbers of its features, with the candidates that are right."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from appliance.fields.candidates import Candidate, Key, key_of_value
from appliance.fields.contests import Contest, Contests
from export.training.fields.examples import GENERATED, FieldExample

Numbers = NDArray[np.int32]

_CHARACTERS_TO_A_SLIP = 5  # with more slips, it is another value and not a misreading
# A feature must occur in this many groups, so that no shop's name is learnt by heart.
_FEWEST_GROUPS = 3
_MOST_FEATURES = 18_000  # the commonest; with these the weights take under 3 MB
_REAL_WORTH = 20  # groups of made-up documents, whose rare words are arbitrary


@dataclass(frozen=True)
class Bags:
    """Lists of features, end to end."""

    features: Numbers
    sizes: Numbers

    @classmethod
    def join(cls, parts: Sequence["Bags"]) -> "Bags":
        return cls(np.hstack([p.features for p in parts]), np.hstack([p.sizes for p in parts]))


@dataclass(frozen=True)
class Encoded:
    """A document as the network takes it. An entry is one candidate, or none, for one field."""

    candidates: Bags  # what holds for each, whatever the field
    entries: Bags
    candidate_of: Numbers  # each entry's
    right: NDArray[np.bool_]
    entries_per_field: Numbers
    fold: int
    group: str
    scanned: bool


class Encoder:
    """Numbers features as it meets them."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._in_group: dict[str, set[int]] = defaultdict(set)

    def encode(self, example: FieldExample) -> Encoded | None:
        """None if the example leaves nothing to choose."""
        contests = Contests(*example.read(), hints=[])
        known = [c for c in contests.fields.values() if c.name in example.truth and c.candidates]
        if not known:
            return None
        standing = dict.fromkeys(candidate for c in known for candidate in c.candidates)
        place = {candidate: number for number, candidate in enumerate([*standing, None])}
        encoded = Encoded(
            self._bag([*map(contests.describe, standing), []]),
            self._bag([features for contest in known for features in contest.features]),
            np.array([place[c] for k in known for c in (*k.candidates, None)]),
            np.array([right for c in known for right in mark_right(c, example.truth[c.name])]),
            np.array([len(contest.features) for contest in known]),
            example.fold,
            example.group,
            example.scanned,
        )
        present = np.union1d(encoded.candidates.features, encoded.entries.features)
        self._in_group[example.group].update(present.tolist())
        return encoded

    def prune(self) -> tuple[list[str], Numbers]:
        """The features worth a weight, and the new number of each old one: 0 if it is not."""
        groups = Counter(chain.from_iterable(self._in_group.values()))
        real = (own for name, own in self._in_group.items() if not name.startswith(GENERATED))
        seen = Counter(chain.from_iterable(real))
        worth = {
            name: groups[number] + _REAL_WORTH * max(0, seen[number] - 1)
            for name, number in sorted(self._numbers.items())
            if groups[number] >= _FEWEST_GROUPS
        }
        kept = ["", *sorted(name for name, _ in Counter(worth).most_common(_MOST_FEATURES))]
        renumbered = np.zeros(len(self._numbers), np.int32)
        renumbered[[self._numbers[name] for name in kept[1:]]] = range(1, len(kept))
        return kept, renumbered

    def _bag(self, lists: list[list[str]]) -> Bags:
        numbers = map(self._numbers.__getitem__, chain.from_iterable(lists))
        return Bags(np.fromiter(numbers, np.int32), np.fromiter(map(len, lists), np.int32))


def mark_right(contest: Contest, truth: Iterable[str]) -> list[bool]:
    """Whether each candidate, and then "none", is the value or else its nearest misreading."""
    wanted = [key_of_value(contest.rule.type, value) for value in truth]
    slips = [
        min((_count_slips(candidate, key) for key in wanted), default=np.inf)
        for candidate in contest.candidates
    ]
    fewest = min(slips, default=np.inf)
    return [*(slip == fewest < np.inf for slip in slips), fewest == np.inf]


def _count_slips(found: Candidate, wanted: Key) -> float:
    if found.key == wanted:
        return 0
    if not isinstance(wanted, str) or found.kind == "date":
        return np.inf  # a bill's amounts and dates often differ by just one digit
    # A reader seldom adds or drops a character, so that costs twice as much as a wrong one.
    slips = Levenshtein.distance(str(found.key), wanted, weights=(2, 2, 1))
    return slips if slips <= round(len(wanted) / _CHARACTERS_TO_A_SLIP) else np.inf

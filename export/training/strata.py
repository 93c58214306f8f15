"""Which examples make a batch: each source by its share, and formulas by length and structure."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping

import numpy as np

from appliance.text.latex import NEW_ROW, depths_of, tokens_of
from export.training.examples import Example

LENGTH_BANDS = (10, 15, 22, 32, 48, 72, 128, 256)  # the most tokens of each
_STACKING = ("\\frac", "\\dfrac", "\\tfrac", "\\binom", "\\sqrt", "\\over", "\\under")

Stratum = tuple[int, int]


def stratum_of(latex: str | None) -> Stratum:
    """The band of its length, and 0 for one line, 1 with scripts, 2 if stacked, 3 if stacked with
    groups within groups, 4 for several rows."""
    tokens = tokens_of(latex or "")
    if NEW_ROW in tokens:
        structure = 4
    elif any(token.startswith(_STACKING) for token in tokens):
        structure = 2 + (max(depths_of(tokens)) > 1)
    else:
        structure = int("^" in tokens or "_" in tokens)
    return bisect_left(LENGTH_BANDS, len(tokens)), structure


class Mix:
    """Draws stratified batches.

    A stratum's share goes by the root of its size. So rare shapes are seen more often than they
    occur, and yet a stratum of three formulas is not learnt by heart.
    """

    def __init__(self, sources: Mapping[str, list[Example]], shares: Mapping[str, float]) -> None:
        self._examples: list[Example] = []
        chances = []
        for name, share in shares.items():
            strata = {example: stratum_of(example.latex) for example in sources[name]}
            sizes = Counter(strata.values())
            ordered = sorted(strata, key=strata.__getitem__)
            weights = np.array([sizes[strata[example]] ** -0.5 for example in ordered])
            self._examples += ordered
            chances.append(share * weights / weights.sum())
        ends = np.concatenate(chances).cumsum()
        self._starts = ends[:-1] / ends[-1]

    def draw(self, size: int, random: np.random.Generator) -> list[Example]:
        """One from each equal slice of the whole, so that every batch has the right shares."""
        points = (np.arange(size) + random.random(size)) / size
        return [self._examples[place] for place in np.searchsorted(self._starts, points)]

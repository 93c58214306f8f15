"""The learned choice among each field's candidates."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, permutations
from math import log

import numpy as np

from appliance.fields.candidates import Candidate, Key, key_of_value
from appliance.fields.contests import Contest, Contests
from appliance.fields.features.arithmetic import SUMMED
from appliance.fields.features.labelling import ROLE
from appliance.fields.values.names import strip_legal_form
from appliance.scoring import Network

_SHORTLIST = 6  # values that are compared with each other
_LEAST_FULL_SHARE = 0.02  # of a short name's belief, for a full one to take its place
_LABEL_ODDS = 10  # for a labelled value, where the network has not learnt the field
_LEAST_LEFT = 0.2  # of the belief; less than this is too little to tell who is second
_LEAST_SHARED = 4  # letters, for one name to count as a part of another


@dataclass
class Choice:
    """One value for a field, and all its printings, the likeliest first."""

    sources: list[Candidate]
    share: float  # of the model's belief

    @property
    def key(self) -> Key:
        return self.sources[0].key

    @property
    def is_repeated(self) -> bool:
        return len({source.row for source in self.sources}) > 1

    @property
    def is_summed(self) -> bool:
        """Whether it is a part of a sum of the amounts near it, whatever their labels."""
        return SUMMED in self.sources[0].features

    def resembles(self, other: "Choice") -> bool:
        """Whether the two are longer and shorter forms of one name."""
        short, long = sorted((str(self.key), str(other.key)), key=len)
        return short == long or (len(short) >= _LEAST_SHARED and short in long)


def rank(
    contests: Contests, network: Network, members: slice = slice(None)
) -> dict[str, list[Choice]]:
    """Each field's values, best first. Shares fall short of 1 by the belief that none is right."""
    standing = {c: None for contest in contests.fields.values() for c in contest.candidates}
    numbers = {candidate: number for number, candidate in enumerate(standing)}
    shared = network.embed([*map(contests.describe, standing), []])
    rankings: dict[str, list[Choice]] = {name: [] for name in contests.fields}
    for name, contest in (pair for pair in contests.fields.items() if pair[1].candidates):
        own = shared[[*map(numbers.__getitem__, contest.candidates), -1]]
        logits = network.score(own + network.embed(contest.features))[members].mean(axis=0)
        best, taught = logits.max(), not contests.learnt or ROLE + name in network.features
        for number, candidate in enumerate(contest.candidates):
            # Where the network has seen little or nothing, the profile's word counts for more.
            use = contest.labels.get(candidate)
            if use == "shared label" or (use and not taught):
                logits[number] += log(_LABEL_ODDS)
            # Whoever points to a place knows better than the network, however unlikely it is.
            for hint in contest.hints[candidate]:
                logits[number] = log(hint.odds) + (best if hint.passage else logits[number])
        odds = np.exp(logits - logits.max())
        rankings[name] = _group_by_value(contest, (odds / odds.sum()).tolist())
    for one, other in combinations(contests.fields.values(), 2):
        if (
            one.rule.type == other.rule.type == "name"
            and rankings[one.name]
            and rankings[other.name]
        ):
            weaker, stronger = sorted((one, other), key=lambda c: rankings[c.name][0].share)
            guess = rankings[weaker.name][0]
            if _are_peers(one, other):
                _pair_up(rankings[one.name], rankings[other.name])
            elif guess.resembles(rankings[stronger.name][0]) and not weaker.marks(guess.sources):
                del rankings[weaker.name][0]
    return rankings


def _group_by_value(contest: Contest, shares: list[float]) -> list[Choice]:
    choices: dict[Key, Choice] = defaultdict(lambda: Choice([], 0.0))
    pairs = zip(shares, contest.candidates, strict=False)
    for share, candidate in sorted(pairs, key=lambda pair: -pair[0]):
        choices[candidate.key].sources.append(candidate)
        choices[candidate.key].share += share
    return _shortlist(choices.values())


def _shortlist(choices: Iterable[Choice]) -> list[Choice]:
    """Belief in a company's logo or short name counts for its full name."""
    kept = sorted(choices, key=lambda choice: -choice.share)[:_SHORTLIST]
    for full, short in permutations(kept, 2):
        name, other = full.sources[0], short.sources[0]
        if name.kind != "name" or name.mention.bare or full.share < _LEAST_FULL_SHARE * short.share:
            continue
        apart = set(name.passage.tokens).isdisjoint(other.passage.tokens)
        brand = str(key_of_value("name", strip_legal_form(other.value)))
        outranked = other.mention.bare or short.share < full.share
        if apart and outranked and len(brand) > 2 and str(name.key).startswith(brand):
            full.share, short.share = full.share + short.share, 0
    return sorted(kept, key=lambda choice: -choice.share)


def _are_peers(one: Contest, other: Contest) -> bool:
    """A contract's parties differ only in their order, unless it calls one of them Party A."""
    first, second = one.rule, other.rule
    alike = (
        first.shared_labels == second.shared_labels
        and first.unlabelled == second.unlabelled == "anywhere"
    )
    called = "label" in (*one.labels.values(), *other.labels.values())
    return alike and bool(first.shared_labels) and not called


def _pair_up(firsts: list[Choice], seconds: list[Choice]) -> None:
    """Bring the two likeliest parties to the front. Belief that a name is either one counts."""
    pooled: dict[Key, Choice] = {}
    for choice in sorted((*firsts, *seconds), key=lambda choice: -choice.share):
        pooled.setdefault(choice.key, Choice(choice.sources, 0)).share += choice.share
    parties = _shortlist(pooled.values())
    if other := next((party for party in parties if not party.resembles(parties[0])), None):
        pair = sorted(
            (parties[0], other), key=lambda p: min((s.row, s.mention.start) for s in p.sources)
        )
        # Belief beyond 1 in the likelier party was belief in it twice, which cannot be.
        other.share /= max(_LEAST_LEFT, min(1, 2 - parties[0].share))
        rivals = [party for party in parties if party not in pair]
        for choices, party in zip((firsts, seconds), pair, strict=True):
            party.share = min(1, party.share)
            choices[:] = [party, *rivals]

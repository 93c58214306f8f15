"""How well each candidate fits what a profile says of one field. No training is needed for this."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache

from appliance.fields.candidates import Candidate, capture
from appliance.fields.matching.labels import keys_of
from appliance.fields.matching.ties import Tie, is_caption
from appliance.fields.profile import Profile, Rule
from appliance.fields.text import DocumentText

LEARNT_KINDS = ("invoice", "receipt", "contract")
ROLE = "field "  # starts the features that name a field of those; training hides them at times
OWN = ("label", "shared label", "weak label")  # best first
_CLAUSE_END = re.compile(r"\t|(?<!incl|excl)\.\s|[。;,]")
# What lies beyond another value, or the end of a sentence, is about something else.
_CLAUSE_START = re.compile(r"\d[\d.,/-]{3,}|[a-z)]{3}(?<!incl|excl)\.\s(?=[A-Z])|[。;]")


@cache
def compile_cues(cues: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern for any of the cues.

    A cue in letters matches the start of a word, so that "sign" finds "signed".
    """
    starts = (r"\b" * cue[0].encode().isalnum() + re.escape(cue) for cue in cues)
    return re.compile("|".join(starts) or "(?!)", re.IGNORECASE)


def is_cued(candidate: Candidate, cues: Iterable[str]) -> bool:
    before = _CLAUSE_START.split(candidate.before)[-1]
    after = _CLAUSE_END.split(candidate.after[:40], maxsplit=1)[0]
    return bool(compile_cues(tuple(cues)).search(f"{before} {after}"))


class Labelling:
    """The meaning of a document's labels for each field of a profile."""

    def __init__(self, text: DocumentText, profile: Profile) -> None:
        self._text, self._rules = text, profile.fields
        self._learnt = profile.kind in LEARNT_KINDS
        present = {key for hits in text.hits for hit in hits for key in hit.keys}
        self._uses: dict[str, dict[str, str]] = defaultdict(dict)  # by label, then by field
        for name, rule in profile.fields.items():
            for use, labels in (
                ("other label", rule.other_labels),
                ("doubting label", rule.doubted_by),
                ("weak label", rule.weak_labels),
                ("shared label", rule.shared_labels),
                ("label", rule.labels),
            ):
                for key in keys_of(labels) & present:
                    self._uses[key][name] = use
        self._captions = {name: self._find_caption(name) for name in profile.fields}

    def find_use(self, name: str, tie: Tie) -> str | None:
        """What the tie's label is to the field, if the value stands where the profile says."""
        use = self._uses[min(tie.hit.keys)].get(name)
        if use == "shared label" and self._captions[name] != (tie.row, tie.hit.start):
            use = "shared label out of turn"
        return use if tie.position in self._rules[name].position else None

    def find_rows(self, names: Set[str]) -> set[int]:
        """Those with a label that means something to one of the fields."""
        hits = ((row, hit) for row, hits in enumerate(self._text.hits) for hit in hits)
        return {row for row, hit in hits if names & self._uses[min(hit.keys)].keys()}

    def find_best_label(self, name: str, candidate: Candidate) -> str | None:
        """The best of the field's own labels that fits the candidate closely."""
        uses = {self.find_use(name, tie) for tie in candidate.ties if tie.firm}
        return next((use for use in OWN if use in uses), None)

    def describe_labels(self, candidate: Candidate) -> Iterator[str]:
        """Features that name the fields whose labels it has, which carry over between languages."""
        for tie in candidate.ties if self._learnt else ():
            for name, use in self._uses[min(tie.hit.keys)].items():
                whose = name if use in OWN else f"{name}'s look-alike"
                yield f"{ROLE}label of {whose}, {tie.position}, {tie.fit}"

    def describe(self, name: str, candidate: Candidate) -> Iterator[str]:
        rule = self._rules[name]
        for tie in candidate.ties:
            if use := self.find_use(name, tie):
                side = "beside" if tie.position in ("right", "left") else "in line with"
                yield f"{side} its {use}, {tie.fit}"
                yield from [f"its {use} is {tie.flaw}"] * bool(tie.flaw)
                yield from ["where it is first sought"] * (tie.position == rule.position[0])
            elif tie.fit == "close" and tie.position in ("right", "below"):
                uses = self._uses[min(tie.hit.keys)]
                if any(self._rules[other].type == rule.type for other in uses if other != name):
                    yield f"{tie.position} of a rival's label"
        yield from ["cued"] * bool(rule.cues and is_cued(candidate, rule.cues))
        yield from ["cued against"] * bool(rule.other_cues and is_cued(candidate, rule.other_cues))

    def find_captured(self, rule: Rule) -> set[tuple[int, int, int]]:
        """The row, start and end of what the rule's patterns find."""
        return {
            (number, mention.start, mention.end)
            for number, row in enumerate(self._text.rows if rule.patterns else ())
            for mention in capture(self._text, row, rule.type, rule.patterns)
        }

    def _find_caption(self, name: str) -> tuple[int, int] | None:
        """The row and start of that appearance of the shared labels which is the field's."""
        rule = self._rules[name]
        captions = [
            (row, hit.start)
            for row, hits in enumerate(self._text.hits if rule.shared_labels else ())
            for hit in hits
            if self._uses[min(hit.keys)].get(name) == "shared label"
            and is_caption(self._text.rows[row], hit)
        ]
        # If one of the labels was not read, the count may be out.
        sharers = (r for r in self._rules.values() if r.shared_labels == rule.shared_labels)
        whole = len(captions) >= max(sharer.occurrence for sharer in sharers)
        return captions[rule.occurrence - 1] if whole else None

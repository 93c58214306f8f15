"""A value that may be a field's, and the verdict on all of them together."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import IntEnum

import msgspec

from appliance.document import Field
from appliance.fields.passage import Passage, Token
from appliance.fields.profile import NUMERIC, ValueType, blank_field
from appliance.fields.values.mention import Mention
from appliance.geometry.boxes import union

# Of the least sure word in a value. Below it, the reader's errors are common.
LEAST_CONFIDENCE = 0.8
MOST_CHOICES = 3  # readings of one field; with more to pick from, sums come out by chance


class Basis(IntEnum):
    """Why a value is taken for the field's, best first."""

    LABEL = 0
    WEAK_LABEL = 1
    NO_LABEL = 2


@dataclass(frozen=True)
class Candidate:
    mention: Mention
    passage: Passage  # just the value
    basis: Basis = Basis.LABEL
    loose: bool = False  # its tie to the label, or its form, leaves room for doubt
    encoded: bool = False  # in a barcode, and so not what a person would look at

    @property
    def confidence(self) -> float:
        return min(token.confidence for token in self.passage.tokens)

    @property
    def page(self) -> int:
        return self.passage.tokens[0].page

    @property
    def place(self) -> tuple[Token, tuple[str, ...]]:
        """Equal for two candidates that are one printed value."""
        return self.passage.tokens[0], self.mention.readings

    @property
    def doubt(self) -> str | None:
        unsure = any(token.doubtful for token in self.passage.tokens)
        if unsure or self.confidence < LEAST_CONFIDENCE:
            return "it was hard to read"
        return self.mention.doubt


@dataclass
class FieldFinding:
    """All that is known about one field."""

    type: ValueType
    candidates: list[Candidate]
    spares: list[Candidate] = field(default_factory=list)  # unlabelled; only a sum can pick one
    confirmed: str | None = None  # the reading that made a sum come out
    objections: list[str] = field(default_factory=list)  # of the checks that failed

    def key(self, reading: str) -> Decimal | str:
        """Equal for readings that mean the same, such as 5 and 5.00."""
        return Decimal(reading) if self.type in NUMERIC else re.sub(r"\W", "", reading.casefold())

    def readings(self, candidates: Iterable[Candidate]) -> list[str]:
        distinct: dict[Decimal | str, str] = {}
        for candidate in candidates:
            for reading in candidate.mention.readings:
                distinct.setdefault(self.key(reading), reading)
        return list(distinct.values())

    @property
    def firm(self) -> list[Candidate]:
        """Those that a label fits closely. Beside one of them, no guess could count."""
        return [candidate for candidate in self.candidates if not candidate.loose]

    @property
    def plausible(self) -> list[Candidate]:
        """Those among which a check may choose, best first."""
        firm = min((candidate.basis for candidate in self.firm), default=Basis.NO_LABEL)
        kept = (candidate for candidate in self.candidates if candidate.basis <= firm)
        return sorted(kept, key=lambda candidate: (candidate.loose, candidate.basis))

    @property
    def choices(self) -> list[str]:
        """The readings among which a check may choose."""
        return [self.confirmed] if self.confirmed else self.readings(self.plausible)[:MOST_CHOICES]

    @property
    def contenders(self) -> list[Candidate]:
        """Those that no other beats on both counts: its basis, and how closely it fits."""
        best = min((candidate.basis for candidate in self.candidates), default=Basis.LABEL)
        firm = [candidate for candidate in self.plausible if not candidate.loose]
        if firm and firm[0].basis == best:
            return firm
        return firm + [candidate for candidate in self.candidates if candidate.basis == best]

    @property
    def remaining(self) -> list[str]:
        """The readings that neither a label nor a sum has ruled out, best first."""
        return [self.confirmed] if self.confirmed else self.readings(self.contenders)

    @property
    def best(self) -> str:
        return self.remaining[0]

    @property
    def source(self) -> Candidate:
        """The clearest place where the best reading is written."""
        best = self.key(self.best)
        sources = (c for c in self.plausible if best in map(self.key, c.mention.readings))
        return min(sources, key=lambda c: (c.loose, bool(c.doubt), c.encoded, -c.confidence))

    def overrule(self, objection: str) -> None:
        """Put the field in doubt, whatever sum has come out. The reading it chose stands."""
        if self.confirmed:
            chosen = (self.confirmed,)
            self.candidates = [
                replace(c, mention=replace(c.mention, readings=chosen))
                for c in self.plausible
                if self.key(self.confirmed) in map(self.key, c.mention.readings)
            ]
        self.confirmed = None
        self.objections.insert(0, objection)

    def verdict(self) -> Field:
        if not self.candidates:
            return blank_field(self.type)
        readings, source = self.remaining, self.source
        result = _located(source, readings[0], self.type)
        if len(readings) > 1:
            result.value, result.status, result.candidates = None, "ambiguous", readings
            result.reason = "it can be read in more than one way"
            if len(source.mention.readings) == 1:
                result.reason = "the document gives more than one value"
        elif reason := source.doubt or self._unconfirmed(source):
            result.status, result.reason = "doubtful", reason
        return result

    def _unconfirmed(self, source: Candidate) -> str | None:
        if self.confirmed:
            return None
        guess = "nothing marks it clearly as this field" if source.loose else None
        # "Ref" or "No." is the document's own number only if nothing else on it might be.
        rivals = self.readings(c for c in self.candidates if c.basis == Basis.WEAK_LABEL)
        if self.type == "code" and source.basis == Basis.WEAK_LABEL and len(rivals) > 1:
            guess = "another code has a label as good"
        return next(iter(self.objections), guess)


def _located(source: Candidate, value: str, kind: ValueType) -> Field:
    tokens = source.passage.tokens
    return msgspec.structs.replace(
        blank_field(kind),
        value=value,
        raw=" ".join(source.passage.raw.split()),
        status="ok",
        confidence=source.confidence,
        page=source.page,
        bbox=union(token.bbox for token in tokens),
        currency=source.mention.currency,
        reason=None,
    )

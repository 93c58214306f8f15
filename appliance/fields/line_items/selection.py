"""Which figures are the items: the likeliest run of one column, and above all one that adds up."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from heapq import nlargest
from typing import NamedTuple

from appliance.fields.checks.sums import complete_check
from appliance.fields.line_items.table import MISREAD, Figure, Row
from appliance.fields.matching.labels import Hit, keys_of
from appliance.fields.passage import Passage
from appliance.fields.profile import ITEMS, NUMERIC, Items, Profile
from appliance.fields.text import DocumentText
from appliance.fields.values.mention import Mention

# Evidence, as log-odds. A sum to the cent outweighs two or three rows that look otherwise.
_ADDS_UP = (0, 3.5, 8)  # by the number of items: any printing of the total "adds up" by itself
_SUM_FOLLOWS, _MULTIPLIES = 4, 3
_UNDER_ITS_HEADING, _ANYWHERE, _ABOVE_THE_HEADING, _UNDER_ANOTHER = 3, 1, -0.2, -2
_IS_A_LABEL, _HAS_A_LABEL, _IS_THE_SUM, _IS_ANOTHER_FIELD = -6, -0.9, -1, -2.5
_ODD_FORM = -2  # each of: no cents, within a sentence, after "2 x"
_AFTER_A_GAP, _AFTER_THE_SUMS, _NOUGHT = -2, -0.1, 0.1
_PLAUSIBLE = -0.5  # a row with less does not count as an item that adds up
_BEAM = 24  # runs that are followed at a time
_MOST_COLUMNS = 6
_FEW_LETTERS = 12  # beside a label; with more, it is a part of an item's description

_GOES_ON = re.compile(r"\n|[^\W\d]{4}|[^\W\d] \w")
_TIMES = re.compile(r"(?:\d ?[xX×]|@)\s?@?\S$")


class KeyFigure(NamedTuple):
    """A figure that may be an item's key."""

    row: Row
    figure: Figure
    weight: float
    priced: bool
    closes: bool  # its label says that the items have ended


class _Run(NamedTuple):
    total: Decimal = Decimal()
    group: Decimal = Decimal()  # since the last sum that was printed
    items: int = 0  # that look like items; this and the next count up to 2
    grouped: int = 0
    broken: bool = False
    closed: bool = False


Trail = tuple[KeyFigure, str | None, "Trail"] | None


def find_targets(profile: Profile, sums: Mapping[str, Decimal]) -> set[Decimal]:
    """What the items may add up to, by the profile's checks."""
    name = ITEMS + (profile.items.key if profile.items else "")
    terms = {term: [value] for term, value in sums.items()}
    checks = [check for check in profile.checks if name in check.names]
    values = [value for check in checks for value in complete_check(check, terms, name)]
    # A subtotal has the items' place in another check of the same total.
    peers = (c.sum for c in profile.checks if c.may_add and c.equals in {o.equals for o in checks})
    return {*values, *(sums.get(term, Decimal()) for term, *_ in peers)} - {Decimal()}


class ItemSelection:
    def __init__(
        self, text: DocumentText, profile: Profile, items: Items, sums: Mapping[str, Decimal]
    ) -> None:
        self._text, self._items, self._sums = text, items, set(sums.values())
        self._kind = items.columns[items.key].type
        self.targets = find_targets(profile, sums)
        rules = {name: rule for name, rule in profile.fields.items() if rule.type in NUMERIC}
        terms = {name for check in profile.checks for name in check.may_add + check.may_subtract}
        self._closing = keys_of(
            *(r.labels + r.weak_labels for n, r in rules.items() if n not in terms)
        )
        self._labels = self._closing | keys_of(
            *(r.labels + r.weak_labels + r.other_labels + r.doubted_by for r in rules.values())
        )

    def choose(self, rows: list[Row]) -> list[tuple[KeyFigure, str | None]]:
        """Each item's key, and its reading."""
        self._headed = any(row.is_heading for row in rows)
        best: tuple[float, Trail] = 0, None
        columns = {
            tuple(
                (figure.passage.tokens[0], figure.mention.readings) for _, figure in column
            ): column
            for column in self._propose_columns(rows)
        }
        for column in columns.values():
            entries = [self._weigh(row, figure) for row, figure in column]
            most = sum(max(0, entry.weight) for entry in entries) + _ADDS_UP[-1] + _SUM_FOLLOWS
            if most > best[0]:
                best = max(best, self._search(entries), key=lambda scored: scored[0])
        chosen, trail = [], best[1]
        while trail:
            chosen.append(trail[:2])
            trail = trail[2]
        return chosen[::-1]

    def _propose_columns(self, rows: list[Row]) -> Iterator[list[tuple[Row, Figure]]]:
        """That under the key's heading, each row's last figure, and figures that line up."""
        yield [(row, figure) for row in rows if (figure := self._read_key(row))]
        if self._kind != "amount":
            return
        money = [(r, [f for f in r.figures if not f.mention.bare] or r.figures[-1:]) for r in rows]
        yield [(row, own[-1]) for row, own in money if own]
        left = [(row, one) for row, own in money for one in own if not one.mention.bare]
        for _ in range(_MOST_COLUMNS * bool(self.targets)):
            edge = max((one.passage.area for _, one in left), key=lambda a: a.right, default=None)
            if edge:
                yield list({r: f for r, f in left if f.passage.area.overlap(edge) > 0}.items())
                left = [(r, f) for r, f in left if f.passage.area.overlap(edge) <= 0]

    def _read_key(self, row: Row) -> Figure | None:
        passage = Passage.join(" ", row.words.get(self._items.key, []))
        mentions = self._text.values.find(self._kind, passage.text) if row.heading else []
        if mention := max(reversed(mentions), key=lambda one: not one.bare, default=None):
            return Figure(passage[mention.start : mention.end], mention)
        return Figure(passage, Mention(0, 0, ())) if MISREAD.search(passage.text) else None

    def _weigh(self, row: Row, figure: Figure) -> KeyFigure:
        weight = _ABOVE_THE_HEADING if self._headed else _ANYWHERE
        if row.heading:
            name, _, negative = row.find_column(figure.passage)
            weight = {self._items.key: _UNDER_ITS_HEADING, None: _ANYWHERE}.get(
                name, _UNDER_ANOTHER
            )
            figure = figure.negate() if negative else figure
        if self._kind not in NUMERIC:
            return KeyFigure(
                row, figure, weight + _IS_A_LABEL * bool(row.hits), False, bool(row.hits)
            )
        text, start = row.passage.text, row.passage.starts[figure.passage.tokens[0]]
        hits = [hit for hit in row.hits if hit.keys & self._labels and hit.start < start]
        values, priced = set(map(Decimal, figure.mention.readings)), bool(row.find_factors(figure))
        # One item's discount is an item itself.
        worded = min(values, default=0) >= 0 and _is_whole_label(text[:start], hits)
        labelled = not priced and bool(worded or (hits and values & self._sums))
        weight += _IS_A_LABEL if labelled else _HAS_A_LABEL * bool(hits) + _MULTIPLIES * priced
        if values & self._sums:
            weight += _IS_THE_SUM if values & self.targets else _IS_ANOTHER_FIELD
        after = text[start + len(figure.passage.raw) :].partition("\t")[0]
        weight += _ODD_FORM * (figure.mention.bare and self._kind == "amount")
        weight += _ODD_FORM * bool(_GOES_ON.search(after) or _TIMES.search(text, 0, start + 1))
        closes = labelled and any(hit.keys & self._closing for hit in hits)
        return KeyFigure(row, figure, weight, priced, closes)

    def _search(self, entries: list[KeyFigure]) -> tuple[float, Trail]:
        def rate(scored: tuple[_Run, tuple[float, Trail]]) -> float:
            run, (score, _) = scored
            return score + _ADDS_UP[run.items] * (run.total in self.targets)

        runs: list[tuple[_Run, tuple[float, Trail]]] = [(_Run(), (0, None))]
        for entry, previous in zip(entries, [*entries[:1], *entries], strict=False):
            reopened = entry.row.heading and entry.row.heading is not previous.row.heading
            following: dict[_Run, tuple[float, Trail]] = {}
            for run, (score, trail) in runs:
                run = run._replace(broken=False, closed=False) if reopened else run
                for reading in entry.figure.mention.readings or (None,):
                    value = Decimal((reading or 0) if self._kind in NUMERIC else 1)
                    for (state, gain), way in (
                        (_take(run, entry, value), (entry, reading, trail)),
                        (_pass_over(run, entry, value), trail),
                    ):
                        if state not in following or following[state][0] < score + gain:
                            following[state] = score + gain, way
            runs = nlargest(_BEAM, following.items(), key=rate)
            hopeless = rate(runs[0]) - _ADDS_UP[-1] - _SUM_FOLLOWS + _AFTER_A_GAP
            runs = [scored for scored in runs if rate(scored) > hopeless]
        return rate(runs[0]), runs[0][1][1]


def _is_whole_label(words: str, hits: list[Hit]) -> bool:
    if not hits:
        return False
    before, rest = words[: hits[0].start], words[hits[0].start :]
    letters = len(re.sub(r"[\W\d]", "", rest)) - sum(hit.end - hit.start for hit in hits)
    return letters <= _FEW_LETTERS and not re.search(r"[^\W\d][^\t]*$", before)


def _take(run: _Run, entry: KeyFigure, value: Decimal) -> tuple[_Run, float]:
    gain = entry.weight
    if not entry.priced and (run.closed or not value):
        gain = min(gain, _AFTER_THE_SUMS if run.closed else _NOUGHT)
    counts = bool(value) and gain > _PLAUSIBLE and (entry.priced or not run.closed)
    items, grouped = min(2, run.items + counts), min(2, run.grouped + counts)
    closed = run.closed or entry.closes or (run.grouped > 1 and value == run.group)
    taken = _Run(run.total + value, run.group + value, items, grouped, False, closed)
    return taken, gain + _AFTER_A_GAP * run.broken


def _pass_over(run: _Run, entry: KeyFigure, value: Decimal) -> tuple[_Run, float]:
    """A row that repeats the sum so far is no gap. It may be carried forward, or end a group."""
    if not value:
        return run._replace(closed=run.closed or (entry.closes and run.items > 0)), 0
    if not (run.items or run.total):
        return run._replace(broken=run.broken or entry.weight > 0), 0
    if value not in (run.group, run.total):
        return run._replace(
            broken=run.broken or entry.weight > 0 or entry.closes, closed=run.closed or entry.closes
        ), 0
    telling = run.grouped > 1 and not run.closed
    closed = run.closed or entry.closes or (telling and entry.weight > _UNDER_ANOTHER)
    return _Run(run.total, Decimal(), run.items, 0, run.broken, closed), _SUM_FOLLOWS * telling

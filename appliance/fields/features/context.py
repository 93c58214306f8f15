"""What holds for a candidate whatever the field: its form, its place and the words round it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from appliance.fields.candidates import Candidate, Key
from appliance.fields.features.naming import Naming
from appliance.fields.features.words import COUNTS, classify, shape, stems
from appliance.fields.matching.qualifiers import is_suspect
from appliance.fields.matching.spans import is_prose
from appliance.fields.text import DocumentText
from appliance.scoring import grade

_FIFTHS = (0.2, 0.4, 0.6, 0.8)
_TIME = re.compile(r"\d:\d\d")


class Context:
    """Describes the candidates of one type. A feature with a colon quotes the page."""

    def __init__(self, text: DocumentText, candidates: list[Candidate]) -> None:
        self._text = text
        self._height = median([row.tokens[0].area.height for row in text.rows] or [1])
        self._right = max((row.area.right for row in text.rows), default=1)
        self._left = min((row.area.left for row in text.rows), default=0)
        self._same: dict[Key, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            self._same[candidate.key].append(candidate)
        full = [key for key, same in self._same.items() if not all(c.mention.bare for c in same)]
        self._order = {key: number for number, key in enumerate(full)}
        self._size = {key: number for number, key in enumerate(sorted(full))}
        named = candidates and candidates[0].kind == "name"
        self._describe_form = Naming(text, candidates).describe if named else self._describe_figures

    def describe(self, candidate: Candidate) -> list[str]:
        parts = self._describe_place, self._describe_neighbours, self._describe_form
        prose = candidate.kind == "name" and is_prose(self._text.rows[candidate.row].text)
        prefix = candidate.kind + " in prose" * prose + ", "
        return [prefix + feature for part in parts for feature in part(candidate)]

    def _describe_place(self, candidate: Candidate) -> Iterator[str]:
        rows, same = self._text.rows, self._same[candidate.key]
        first, last = candidate.passage.tokens[0].area, candidate.passage.tokens[-1].area
        across = ((first.left + last.right) / 2 - self._left) / max(1, self._right - self._left)
        yield grade("row", candidate.row, COUNTS)
        yield grade("way down", candidate.row / len(rows), _FIFTHS)
        yield grade("way across", across, _FIFTHS)
        yield grade("height", first.height / self._height, (0.8, 1.15, 1.5, 2))
        yield grade("length of its line", len(rows[candidate.row].raw), (40, 100, 200))
        yield grade("legibility", candidate.legibility, (0.3, 0.7, 0.9))
        yield grade("times printed", len(same), (1, 2, 3))
        yield "first page" if candidate.page == rows[0].page else "later page"
        yield "first printing" if candidate is same[0] else "printed earlier too"
        yield "bare" if candidate.mention.bare else "in full form"
        for other in same[:3] if candidate.key else ():
            if other.row != candidate.row:
                yield from (f"elsewhere after: {word}" for word in stems(other.before)[-1:])
                yield from (f"elsewhere before: {word}" for word in stems(other.after)[:1])

    def _describe_neighbours(self, candidate: Candidate) -> Iterator[str]:
        text, row = self._text, candidate.row
        before, after = stems(candidate.before)[-6:], stems(candidate.after)[:4]
        yield f"marks to its left {shape(candidate.before[-2:])!r}"
        yield f"marks to its right {shape(candidate.after[:2])!r}"
        yield from (f"straight after: {word}" for word in before[-1:])
        yield from (f"straight before: {word}" for word in after[:1])
        yield from (f"after: {word}" for word in before)
        yield from (f"before: {word}" for word in after)
        if candidate.kind == "amount":
            for side, other in (("row above", row - 1), ("row below", row + 1)):
                words = stems(text.rows[other].text[:40]) if 0 <= other < len(text.rows) else []
                yield from (f"{side}: {word}" for word in words[:3] if word != "0")
        elif len(text.rows[row].raw) < 200:
            for side in ("above", "below"):
                column = self._find_lines(candidate, side)
                yield f"{side} it {shape(column[0])[:3]!r}" if column else f"nothing {side}"
                for line, where in zip(column, (side, f"further {side}"), strict=False):
                    yield f"{classify(line)} {where}"
                    yield from (f"{where}: {word}" for word in stems(line[:40])[:4])
                if column and classify(column[0]) in ("words", "a company"):
                    alike = column[0].isupper() == candidate.passage.text.isupper()
                    yield f"{'the same' if alike else 'another'} case {side}"

    def _find_lines(self, candidate: Candidate, side: str) -> list[str]:
        """Those over or under it, nearest first, whether or not they are of its paragraph."""
        rows, step = self._text.rows, 1 if side == "below" else -1
        edge = candidate.passage.tokens[-(step > 0)]
        row = next(n for n in range(candidate.row, len(rows)) if edge in rows[n].starts)
        phrases = self._text.find_column(row, rows[row].starts[edge], side)
        own = (candidate.after if step > 0 else candidate.before).split("\t")[::step][0]
        parts = own, *(phrase.text for _, phrase in phrases)
        return [line for part in parts for line in part.split("\n")[::step]][1:]

    def _describe_figures(self, candidate: Candidate) -> Iterator[str]:
        mention, printed = candidate.mention, candidate.passage.text
        yield from ["in doubt"] * bool(mention.doubt)
        yield from ["check digits hold"] * mention.checked
        if candidate.key in self._order:
            size, order = self._size[candidate.key], self._order[candidate.key]
            yield grade("others printed earlier", order, (0, 1, 2, 4))
            yield grade("others printed later", len(self._order) - order - 1, (0, 1, 2, 4, 8))
            if candidate.kind in ("amount", "number", "date"):
                yield grade("smaller ones", size, (0, 1))
                yield grade("larger ones", len(self._size) - size - 1, (0, 1, 2, 4))
        if candidate.kind in ("amount", "number"):
            whole, _, decimals = candidate.value.partition(".")
            yield "zero" if not candidate.key else "negative" if "-" in whole else "positive"
            yield from ["in words"] * (not re.search(r"\d", printed))
            yield from ["odd"] * is_suspect(mention, self._text.rows[candidate.row].text)
            yield from ["last figure in its row"] * (not re.search(r"\d\d", candidate.after))
            yield grade("digits", len(whole), (4, 7))
            yield grade("decimals", len(decimals), (0, 1, 2))
        elif candidate.kind == "date":
            yield from ["with a time"] * bool(_TIME.search(candidate.before + candidate.after))
            yield grade("readings", len(mention.readings), (1,))
        else:
            yield f"shape: {shape(printed)[:6]}"
            yield grade("characters", len(printed), (2, 4, 6, 10, 15))

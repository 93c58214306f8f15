"""Group fragments into lines, whatever order they were drawn in."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from appliance.document import BBox
from appliance.intake.pdf.text.fragments import SPACE, WIDE_GAP, TextFragment
from appliance.text.script import is_wide

# Distances are in font sizes.
_SAME_ROW = 0.3
_OVERPRINT = 0.1  # bold is faked by drawing a word again this close
_SMALLEST, _SMALLER = 0.25, 0.87  # a superscript's size at least, and at most
_RAISED, _LOWERED = (0.15, 0.75), (0.07, 0.45)  # how far its baseline lies from its neighbour's
_TOUCHING = 0.35
_LONGEST_SCRIPT = 24  # characters
_DROP_CAPITAL = 1.7  # times the size of the lines beside it, at least
_INITIAL = re.compile(r"[\"“‘'(«¿¡]?[^\W\d_a-z]['’]?")
# Cents and the marks of notes. Anything longer is a label, unless it is one word that touches.
_MARKS = re.compile(r".{1,2}|\d{1,3}(,\d\d?)*,?")
_BLANK = re.compile(r"[_.…]+")  # of a form, which a value is typed over


@dataclass(slots=True, eq=False)
class BaselineRun:
    """Fragments on one baseline with no wide gap between them. In the end, a line."""

    fragments: list[TextFragment]
    start: float
    end: float
    base: float
    size: float
    beside: BBox | None = None  # the drop capital that it is indented for

    @property
    def text(self) -> str:
        return "".join(fragment.text for fragment in self.fragments)


def form_lines(fragments: list[TextFragment]) -> list[BaselineRun]:
    runs = sorted(_runs(fragments), key=attrgetter("base"))
    runs = _join_drop_capitals(runs)
    _seat_scripts(runs)
    return [line for row in _rows(runs) for line in _join_neighbours(row)]


def _runs(fragments: list[TextFragment]) -> list[BaselineRun]:
    runs: list[BaselineRun] = []
    for one in fragments:
        if one.follows:
            run = runs[-1]
            run.fragments.append(one)
            run.start, run.end = min(run.start, one.start), max(run.end, one.end)
            run.size = max(run.size, one.span.size)
        else:
            runs.append(BaselineRun([one], one.start, one.end, one.base, one.span.size))
    return runs


def _join_drop_capitals(runs: list[BaselineRun]) -> list[BaselineRun]:
    """A large capital that two or more lines stand beside begins the first of them."""
    bases, joined = [run.base for run in runs], set()
    for run in runs:
        capital = run.fragments[0]
        if not _INITIAL.fullmatch(capital.text):
            continue
        rest = run.fragments[1:]
        largest = capital.span.size / _DROP_CAPITAL
        if any(one.span.size > largest for one in rest):
            continue
        lines = [
            other
            for other in runs[bisect(bases, capital.top) : bisect(bases, run.base + largest / 2)]
            if other.size < largest and -other.size < other.start - capital.end < 1.5 * other.size
        ]
        if not lines or len(lines) + bool(rest) < 2 or lines[0].base > run.base - lines[0].size / 2:
            continue
        if rest:  # the last of those lines was drawn straight after it
            run.fragments, run.start, run.size = rest, rest[0].start, rest[0].span.size
            lines.append(run)
        else:
            joined.add(run)
        first = lines[0].fragments[0]
        for line in lines:
            line.beside = capital.box
        # "A" and "I" may be words, and then stand a space further off than from the next line.
        first.after_space = lines[0].start - lines[1].start > SPACE * lines[0].size / 2
        capital.span, capital.bold, capital.italic = first.span, first.bold, first.italic
        capital.box = first.box
        lines[0].fragments.insert(0, capital)
    return [run for run in runs if run not in joined]


def _seat_scripts(runs: list[BaselineRun]) -> None:
    """Mark small print that is raised or lowered beside larger, and give it that one's baseline."""
    bases, largest = [run.base for run in runs], max((run.size for run in runs), default=0)
    seats = []
    for run in runs:
        if len(run.fragments) > _LONGEST_SCRIPT or len(run.text) > _LONGEST_SCRIPT:
            continue
        reach = min(largest, run.size / _SMALLEST)
        low, high = run.base - _LOWERED[1] * reach, run.base + _RAISED[1] * reach
        near = runs[bisect(bases, low) : bisect(bases, high)]
        left, right = run.start - reach, run.end + reach
        hosts = [x for x in near if x.end > left and x.start < right and _is_script(run, x)]
        if hosts:
            seats.append((run, min(hosts, key=lambda host: abs(run.start - host.end))))
    for run, host in sorted(seats, key=lambda seat: -seat[1].size):
        own = run.fragments[0].base
        for fragment in run.fragments:
            fragment.level = 1 if own < host.fragments[0].base else -1
        run.base = host.base


def _is_script(run: BaselineRun, host: BaselineRun) -> bool:
    rise = (host.base - run.base) / host.size
    if not (_RAISED[0] < rise < _RAISED[1] or _LOWERED[0] < -rise < _LOWERED[1]):
        return False
    reach = _TOUCHING * host.size
    if run.size < _SMALLER * host.size:
        text, gap = run.text, run.start - host.end
        if not any(map(str.isalnum, host.text)) or any(map(is_wide, text)):
            return False  # print beside a large sign, such as a currency's
        if _MARKS.fullmatch(text):
            return abs(gap) < reach or abs(host.start - run.end) < reach
        spaced = any(one.after_space and len(one.text) > 2 for one in run.fragments[1:])
        return -reach < gap < SPACE * host.size and not spaced
    digits = run.text.lstrip("-−").isdigit() and host.text[-1].isdigit()
    return digits and rise > _SAME_ROW and abs(run.start - host.end) < SPACE * host.size


def _rows(runs: list[BaselineRun]) -> list[list[BaselineRun]]:
    rows: list[list[BaselineRun]] = []
    base = float("-inf")
    for run in sorted(runs, key=attrgetter("base")):
        if run.base - base > _SAME_ROW * run.size:
            rows.append([])
            base = run.base
        rows[-1].append(run)
    return rows


def _join_neighbours(row: list[BaselineRun]) -> Iterator[BaselineRun]:
    line, *others = sorted(row, key=attrgetter("start"))
    for run in others:
        last, first = line.fragments[-1], run.fragments[0]
        gap = run.start - line.end
        scripted = last.level or first.level
        size = max(line.size, run.size) if scripted else min(last.span.size, first.span.size)
        if gap > WIDE_GAP * size:
            yield line
            line = run
            continue
        if gap > -SPACE * size or scripted:
            stepped = abs(first.base - last.base) > SPACE * size and not scripted
            stepped &= (
                last.text[-1] + first.text[0]
            ).isalnum() and first.span.size != last.span.size
            first.after_space = gap > SPACE * size or (first.after_space and gap > 0) or stepped
            line.fragments += run.fragments
        else:
            line.fragments = _interleave(line.fragments + run.fragments)
        line.end, line.size = max(line.end, run.end), max(line.size, run.size)
    yield line


def _interleave(fragments: list[TextFragment]) -> list[TextFragment]:
    """Merge runs that overlap: a value typed into a gap or a blank, or one text drawn twice."""
    merged: list[TextFragment] = []
    for one in sorted(fragments, key=attrgetter("start")):
        if merged:
            last, size = merged[-1], one.span.size
            if last.text == one.text and one.start - last.start < _OVERPRINT * size:
                last.bold |= last.span.colour == one.span.colour
                continue
            gap = one.start - last.end
            blank = _BLANK.fullmatch(last.text) or _BLANK.fullmatch(one.text)
            one.after_space = gap > SPACE * size or bool(blank)
            one.doubtful |= gap < -SPACE * size and not (blank or one.level or last.level)
        merged.append(one)
    return merged

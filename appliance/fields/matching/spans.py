"""Every stretch of text that might be a name. The model says where one really starts and ends."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from appliance.fields.matching.labels import Hit
from appliance.fields.passage import HAN, Passage
from appliance.fields.text import DocumentText
from appliance.fields.values.mention import Mention
from appliance.fields.values.names import LEGAL_FORM

PROSE = 75  # characters; a longer phrase is a sentence, whose names have capitals
_LONGEST = 80  # characters
_LEAST_LETTERS = 0.4  # of a name's characters; initials come with many points
_MOST_ENDS = 5  # tried for each start
_WIDEST_SPACE = 2.5  # line heights, in a till's double-width type
_JOINING = "and|of|de|du|la|van|von|der|y|et|und|for|the|e|da|do|del|di"
_PIECE = re.compile(r"(?:[^\t:;“”\"|•·。、_]|(?<!_)_(?=[^\W_]))+")
_BREAK = re.compile(
    rf"""\s*[,()\n]\s* | \s[-–/@]\s | \s?\#\s?\d\S*\s? | (?<=\w{{4}})\.\s+
    | [与和及由] | \s?/s/\s* | \s(?=\S*\d{{3}})
    | \s?(?<=\s)(?:(?!(?:{_JOINING})\s)[a-z][^\s,()]*(?:\s+[a-z][^\s,()]*)*\s?)
    | ^\W*\d{{3}}\S*\s
    | (?i:\s?(?<!\S)(?:and|of|to|at|by|between|for|the|whereas|mr|ms|mrs|dr|messrs)\.?\s)""",
    re.VERBOSE,
)
_IN_A_SENTENCE = re.compile(rf"\s(?!(?:{_JOINING}|plc|inc\w*)\b)[a-z]|^(?![a-z][A-Z])[^A-Z\d{HAN}]")
_CORE = re.compile(r"(?!(?<=/)s/)[^\W_].*(?:[^\W_]|\))|$", re.DOTALL)
_RUNS_ON = re.compile(r"(?:&|, an?)\s$")
_BRANCH = re.compile(r"[.\s(]*[^\W\d]{2}")  # that may follow a legal form, with no dash or comma
_ABBREVIATED = re.compile(r"(?i)(?:\b(?:ltd|inc|corp|co|bhd)|\.\w)$")


def is_prose(row: str) -> bool:
    return len(row) - row.rfind("\t") > 2 * PROSE


def find_name_spans(text: str, hits: list[Hit]) -> Iterator[tuple[int, int]]:
    labelled = {hit.start: hit.end for hit in hits}
    for piece in _PIECE.finditer(text):
        first, last = piece.span()
        prose = last - first > PROSE or is_prose(text)
        breaks = [match.span() for match in _BREAK.finditer(text, first, last)]
        # In a paragraph, where a line ends is chance.
        breaks = [b for b in breaks if not (prose and text[slice(*b)] == "\n")]
        starts = {first, labelled.get(first, first), *(after for _, after in breaks)}
        legal = [match.end() for match in LEGAL_FORM.finditer(text, first, last)]
        ends = sorted({last, *legal, *(at + text.startswith(")", at) for at, _ in breaks)})
        spans = {(first, last)} if not prose else set()
        for start in starts:
            for end in ends[bisect(ends, start) : bisect(ends, start) + _MOST_ENDS]:
                name = text[start:end].strip()
                fits = len(name) <= _LONGEST and name.count("(") == name.count(")")
                if fits and not (prose and _IN_A_SENTENCE.search(name)):
                    spans.add((start, end))
        cores = {core for span in spans for core in _trim(text, *span)}
        yield from (core for core in cores if not _is_miscut(text, *core, legal))


def close_gaps(row: Passage) -> str:
    """The row's text with spaces for those gaps that may be no more than spaces."""
    text = row.phrases[0].text
    for left, right in pairwise(row.phrases):
        narrow = -left.area.overlap(right.area) < _WIDEST_SPACE * right.area.height
        text += "\t "[narrow] + right.text
    return text if len(text) == len(row.text) else row.text


def continue_name(
    text: DocumentText, row: int, name: Mention, freely: bool
) -> Iterator[tuple[Passage, str]]:
    """A name that fills its line may go on below: to a legal form, or else `freely` by one line.

    Each longer name comes with the text that follows it.
    """
    line = text.rows[row]
    written = close_gaps(line) if freely else line.text
    lead, rest = written[: name.start].rpartition("\t")[2], written[name.end :]
    if rest.partition("\t")[0].strip(" &,.-") or re.search(r"[^\W\d]{2}[^:]*$(?<!to )", lead):
        return
    lines = [line[name.start : name.end + len(rest.partition("\t")[0])]]
    for other, lower in text.find_column(row, name.start, "below"):
        if freely and "\t" not in close_gaps(text.rows[other]):
            lower = text.rows[other]
        legal = LEGAL_FORM.search("x " + lower.text.replace("\t", " "))
        end = legal.end() - 2 if legal else len(lower.text)
        if not (name.bare or (legal and legal.start() == 1)):
            return
        if end > PROSE or re.search(r"\d\d|:", lower.text[:end]):
            return
        lines.append(lower[:end])
        if legal or (freely and len(lines) == 2):
            yield Passage.join("\n", lines), lower.text[end:]
        if legal:
            return


def _is_miscut(text: str, start: int, end: int, legal: list[int]) -> bool:
    """It starts inside a name or a description, or runs on from a legal form into no words."""
    before = text[max(0, start - len(", an ")) : start]
    if _RUNS_ON.search(before) or (before.endswith("(") and ")" in text[start : end - 1]):
        return True
    form = max((at for at in legal if start < at <= end), default=end)
    return form < end - 1 and not _BRANCH.match(text, form, end)


def _trim(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span without the marks round it, if it is mostly letters."""
    match = _CORE.search(text, start, end)
    if match and sum(map(str.isalpha, match[0])) > max(1, len(match[0]) * _LEAST_LETTERS):
        stop = text.startswith(".", match.end()) and _ABBREVIATED.search(match[0])
        yield match.start(), match.end() + bool(stop)

"""Spell a line's fragments as words, so that raised, lowered and struck parts stay apart."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise

from appliance.document import Line, Word
from appliance.geometry.boxes import union
from appliance.intake.pdf.text.fragments import SPACE, TextFragment
from appliance.intake.pdf.text.lines import BaselineRun
from appliance.text.raised import spell_fraction, spell_lowered, spell_raised
from appliance.text.script import is_wide

_SMALL_FIGURES = 0.8  # of the size of the figures before them: cents, wherever they stand
_SLASHES = ("/", "⁄", "∕")
_RADICAL = re.compile("[\u2f00-\u2fdf]")  # some fonts map an ideograph to the one that looks alike

_Part = tuple[int, str]  # a level, and the text that has it


def spell_line(run: BaselineRun) -> Line | None:
    text = ""
    words: list[Word] = []
    for group in _word_groups(_drop_unseen(run.fragments)):
        word = _word(group)
        text += " " + word.text if words and group[0].after_space else word.text
        words.append(word)
    if not words:
        return None
    x0, y0, x1, y1 = union([word.bbox for word in words])
    if run.beside:  # the paragraph's edge is its drop capital's
        wide = x1 - x0 > y1 - y0
        left, top, right, bottom = union([run.beside, (x0, y0, x1, y1)])
        x0, y0, x1, y1 = (left, y0, right, y1) if wide else (x0, top, x1, bottom)
    return Line(text, (x0, y0, x1, y1), 1.0, words)


def _drop_unseen(fragments: list[TextFragment]) -> list[TextFragment]:
    """The room that they take is seen as a space."""
    seen = [(at, one) for at, one in enumerate(fragments) if one.visible]
    for (before, last), (at, one) in pairwise(seen):
        one.after_space |= at > before + 1 and one.start - last.end > SPACE * one.span.size
    return [one for _, one in seen]


def _word_groups(fragments: list[TextFragment]) -> list[list[TextFragment]]:
    groups: list[list[TextFragment]] = []
    for one in fragments:
        if one.after_space or not groups or _parts_words(groups[-1][-1], one):
            groups.append([one])
        else:
            groups[-1].append(one)
    return groups


def _parts_words(last: TextFragment, one: TextFragment) -> bool:
    return last.struck != one.struck or is_wide(last.text) or is_wide(one.text)


def _word(group: list[TextFragment]) -> Word:
    main = group[0]
    if len(group) == 1 and not main.level:
        text, box = main.text, main.box
    else:
        main = max(group, key=lambda one: (not one.level, sum(map(str.isalnum, one.text))))
        text, box = "".join(_spell(_parts(group))), union([one.box for one in group])
    if not text.isascii():
        text = unicodedata.normalize("NFKC" if _RADICAL.match(text) else "NFC", text)
    return Word(text, box, 1.0, bold=main.bold, italic=main.italic, struck=main.struck)


def _parts(group: list[TextFragment]) -> list[_Part]:
    for last, one in pairwise(group):
        small = one.span.size < _SMALL_FIGURES * last.span.size
        if one.text in _SLASHES and last.level > 0 and one.base > last.base:
            one.level = 0
        elif small and not (one.level or last.level) and one.text[0].isdigit():
            one.level = last.text[-1].isdigit() - (last.text in _SLASHES)
    runs = groupby(group, key=lambda one: one.level)
    return [(level, "".join(one.text for one in run)) for level, run in runs]


def _spell(parts: list[_Part]) -> Iterator[str]:
    text = ""
    while parts:
        if fraction := _fraction(parts, text[-1:].isalpha()):
            text, parts = fraction
            yield text
            continue
        (level, text), *parts = parts
        if level and any(map(str.isalnum, text)):
            text = spell_raised(text) if level > 0 else spell_lowered(text)
        yield text


def _fraction(parts: list[_Part], after_letter: bool) -> tuple[str, list[_Part]] | None:
    """The fraction that the parts begin with, and the rest. A letter has indices, as x₁² has."""
    match parts:
        case [(1, above), (0, slash), (-1, below), *rest] if slash in _SLASHES:
            pass
        case [(1, above), (0, text), *rest] if found := re.match(r"⁄(\d+)(.*)", text):
            below, rest = found[1], [(0, found[2]), *rest]
        case [(1, above), (-1, below), *rest] | [(-1, below), (1, above), *rest] if (
            not after_letter
        ):
            pass
        case _:
            return None
    return (spell_fraction(above, below), rest) if (above + below).isdecimal() else None

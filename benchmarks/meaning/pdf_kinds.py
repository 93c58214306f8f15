"""The kinds of born-digital page: those that scans have too, and the faults of a PDF's own text."""

import string
import unicodedata
from collections.abc import Callable, Sequence
from random import Random

import pymupdf

from appliance.text.raised import spell_fraction
from benchmarks.meaning import kinds
from benchmarks.meaning.kinds import Expected, among_prose
from benchmarks.meaning.pdf_typesetter import POINTS, PdfTypesetter
from benchmarks.meaning.typesetter import Typeface

_SPACING_ACCENTS = dict(zip("\u0301\u0300\u0302\u0303\u0308\u0327", "´`ˆ˜¨¸", strict=True))


def fraction(page: PdfTypesetter) -> Expected:
    whole, parts = page.random.randint(1, 29), page.random.choice(["1/2", "3/4", "3/8", "5/16"])
    above, below = parts.split("/")
    printed = f"{whole}{{^:{above}}}{page.random.choice('/⁄')}{{_:{below}}}"
    return among_prose(page, printed, f"{whole}{spell_fraction(above, below)}")


def struck_by_annotation(page: PdfTypesetter) -> Expected:
    gone = page.amount()
    expected = among_prose(page, gone, f"~~{gone}~~")
    page.sheet.add_strikeout_annot(page.sheet.search_for(gone))
    return expected


def struck_against_its_successor(page: PdfTypesetter) -> Expected:
    """As tracked changes are printed."""
    gone, new = page.amount(), page.amount()
    among_prose(page, f"{{s:{gone}}}{new}", "")
    return Expected([f"<del>{gone}</del>{new}"])


def accents(page: PdfTypesetter) -> Expected:
    """As TeX sets them: the accent first, and then a step back for its letter."""
    names = ["São", "Tomé", "Müller", "Étienne", "François", "García", "Nîmes", "Àlvar", "Ñandú"]
    text, font, x = " ".join(page.random.sample(names, 4)), page.font(), float(page.left)
    page.prose(2)
    for char in text:
        letter, *marks = list(unicodedata.normalize("NFD", char))
        for accent in map(_SPACING_ACCENTS.__getitem__, marks):
            letter = letter.replace("i", "ı")
            offset = (font.getlength(letter) - font.getlength(accent)) / 2
            page.write(x + offset, page.baseline - 0.22 * page.size * letter.isupper(), accent)
        page.write(x, page.baseline, letter)
        x += font.getlength(letter)
    page.baseline += page.pitch
    page.prose(2)
    return Expected([text])


def soft_hyphens(page: PdfTypesetter) -> Expected:
    """One with no ink is nothing. One with ink is a hyphen, or a minus sign."""
    first, last, owed = page.words(4), page.words(4), page.amount()
    page.line(f"{first} de-")
    page.line(f"livered {{b: }}{last} -{owed}")
    page.line(f"{{b: }}{first}", indent=-page.font(face=page.typeface.bold).getlength(" "))
    page.claim(page.typeface.regular, {"-": "00ad"})
    page.claim(page.typeface.bold, {" ": "00ad", "\xa0": "00ad"})
    return Expected([f"delivered {last} -{owed} {first}"], ["\xad"])


def small_capitals(page: PdfTypesetter) -> Expected:
    text = f"{page.words(1)} SUPPLIER {page.words(1)}".upper()
    page.prose(2)
    font = page.font(0.78, page.typeface.bold)
    page.pen.text((page.left, page.baseline), text, 0, font, "ls")
    page.baseline += page.pitch
    page.prose(2)
    page.claim(page.typeface.bold, {x: f"{ord(x.lower()):04x}" for x in string.ascii_uppercase})
    return Expected([text])


def rules_in_one_path(page: PdfTypesetter) -> Expected:
    """With codes that no reader could tell apart."""
    codes = ["".join(page.random.choices("Il1O0", k=6)) for _ in range(6)]
    rows = [[page.words(1), code, page.amount()] for code in codes]
    top, pitch = page.baseline, page.pitch + 0.2 * page.size
    page.table([["Item", "Code", "Price"], *rows], ruled=False)
    shape = page.sheet.new_shape()
    for y in (top + number * pitch for number in range(2, len(rows) + 1)):
        shape.draw_rect(pymupdf.Rect(page.size, y - 1, 22 * page.size, y + 1) * POINTS)
    shape.finish(color=None, fill=(0.3, 0.3, page.random.random()))
    shape.commit()
    return Expected(codes)


def invalid_code_point(page: PdfTypesetter) -> Expected:
    lines = page.prose(4)
    page.claim(page.typeface.regular, {"e": page.random.choice(["7fffffff", "d800", "dbffffff"])})
    return Expected(lines)


def sticky_note(page: PdfTypesetter) -> Expected:
    lines, remark = page.prose(4), f"{page.words(3)} {page.amount()}"
    page.sheet.add_text_annot((page.sheet.rect.width - 30, 10), remark)
    return Expected([f"{' '.join(lines)} *Comment*: {remark}"])


PDF_KINDS: dict[str, Callable[[PdfTypesetter], Expected]] = {
    kind.__name__: kind
    for kind in (
        *(kinds.plain, kinds.struck_words, kinds.struck_cell, kinds.raised, kinds.lowered),
        *(kinds.bold, kinds.italic, kinds.drop_capital, kinds.watermark, kinds.margin_stamp),
        *(fraction, struck_by_annotation, struck_against_its_successor, accents, soft_hyphens),
        *(small_capitals, rules_in_one_path, invalid_code_point, sticky_note),
    )
}


def make_pdf(
    kind: str, seed: int, typefaces: Sequence[Typeface], sizes: Sequence[int]
) -> tuple[bytes, Expected]:
    random = Random(f"{kind} {seed}")
    page = PdfTypesetter(random, typefaces[seed % len(typefaces)], random.choice(sizes))
    expected = PDF_KINDS[kind](page)
    return page.pdf.tobytes(), expected

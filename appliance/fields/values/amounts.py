"""Amounts in figures and in words, read by the conventions of their document."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from babel import Locale
from babel.numbers import get_decimal_symbol

from appliance.fields.values import numerals
from appliance.fields.values.currencies import MARK, Currencies, groups_with_comma, list_iso_codes
from appliance.fields.values.mention import Mention

_SCALES = {
    "千万": 10**7,
    "百万": 10**6,
    "千": 1000,
    "仟": 1000,
    **numerals.CHINESE_SCALES,
    **numerals.ENGLISH_SCALES,
    "lakh": 10**5,
    "lac": 10**5,
    "crore": 10**7,
    "mio": 10**6,
    "bn": 10**9,
    "mn": 10**6,
    "m": 10**6,
    "k": 1000,
}
PERCENTAGE = re.compile(r"(?<![\d.,])(\d\d?(?:[.,]\d{1,3})?) ?%")
_MINUS = "[-−–]"
_FIGURES = r"""
    (?: \d{1,3} (?:\ \d{3}){1,4} (?:[.,]\d\d)? (?![.,]?\d)
      | \d{1,15} (?: [.,'’]\d{1,8} | ,\ \d{3}(?!\d) ){0,5}+
        (?: (?:\ [.,]\ ?|\.\ |,\ (?=\d\d(?:\t|$))) \d\d(?![.,]?\d) )?
      | (?<![^\t\ $£€-])\.\d\d(?![.,]?\d) )
"""
_AMOUNT = re.compile(
    rf"""
    (?=[^\d]{{0,16}}\d)
    (?P<open>\(\ ?)?
    (?P<minus>(?<![-−–\d])(?:{_MINUS}|[△▲—])\ ?)?
    (?: (?P<before>{MARK}):?\s{{0,2}}(?:[$¥]\ ?)?(?P<inner_minus>{_MINUS})?
      | (?<![A-Za-z\d/])(?<!\d[-.,:'’]) (?:[VY](?=[\d.,]+\.\d\d\b))? )  # a misread ¥
    (?P<figures>(?>{_FIGURES}))
    (?: (?<![.,]\d\d) (?: \.? (?P<raised>[⁰¹²³⁴-⁹]{{2}}) | (?P<euro>€) (?P<cents>\d\d)(?![.,]?\d)
                       | (?P<round>,[-–]{{1,2}}|\.[-–]{{1,2}}(?=\ ?{MARK})) (?!\d) ) )?+
    (?! \d | \ ?% | [-/:]\d | \ ?[年月日] )
    (?: [\ \n]?(?P<scale>(?i:{"|".join(_SCALES)})) s? (?![A-Za-z克米瓦]) )?
    (?: \ ?(?P<after>{MARK})(?!\ ?\d) | (?<=[.,]\d\d) | (?![A-Za-z]) )
    (?P<trailing_minus>\ ?-/-(?=\t|$) | {_MINUS}(?![-−–\w]) | \ {_MINUS}(?=\t|$)
      | \ ?(?i:CR|credit)\b(?!\ \w) | \ ?\((?i:CR|credit)\) )?
    (?(open)(?P<close>\ ?\))?)
    """,
    re.VERBOSE,
)
_CHINESE = numerals.CHINESE_NUMERALS
_IN_CHINESE = re.compile(
    rf"(?P<minus>负|\(负数\))?(?:(?P<mark>{MARK}) ?)?"
    rf"(?P<words>[{_CHINESE}][{_CHINESE}美欧港日元圆圓角分\n ]{{0,60}}(?<=[元圆圓角分])[整正]?)"
)
_NUMERAL = rf"(?:{'|'.join(numerals.ENGLISH_NUMERALS)})\b"
_WORDS = rf"\b{_NUMERAL}(?:[-,\s]+(?:and\s+)?{_NUMERAL}){{0,24}}"
_AMERICAN = r"U\.?S\.?\s+"
_CURRENCY = rf"(?:{_AMERICAN})?{MARK}"
_IN_ENGLISH = re.compile(
    rf"""(?P<first>{_CURRENCY}\s+)?
    (?P<whole>(?i:{_WORDS}))(?!\s+(?i:cents?|pence)) (?i:\s+and\s+(?P<early>\d\d)/100)?
    (?(first)(?=\s+(?i:only|and)|\))|\s+(?P<last>{_CURRENCY}))
    (?i:(?:\s+and|,)?\s+
      (?:(?P<late>\d\d)/100|(?:cents\s+|(?=[-a-z\s]+\b(?:cents?|pence)))(?P<cents>{_WORDS})
        (?:\s+(?:cents?|pence))?))?""",
    re.VERBOSE,
)
_CHINESE_UNIT = re.compile("[元圆圓角分]")
_ANY_NUMERAL = re.compile(_NUMERAL)
_PLAIN = re.compile(r"\d*\.\d\d|\d+")
_TELLING_NUMBER = re.compile(r"(?<![\d.,])\d+(?:[.,'’]\d{3})*([.,])\d\d(?![.,]?\d)")
# Figures that go on past what could be read as one number: "12,500.O0", "12万5千", a wrapped line.
_GOES_ON = re.compile(r"[.,。·]{1,2}\n?[\dO]|[OlI]\d|(?<=[万亿千元])\d")
_COUNTED_IN = re.compile(
    r"(?i)单位 ?:? ?(?:人民币)?\(?[十百千]?[万千亿]元"
    r"|\([十百千]?[万千亿][美欧港日]?元\)|\b[kT](?-i:EUR|CHF|USD|€)"
    rf"|\((?:{MARK} ?(?:[kmb]|mn|mm|bn|mio|millions?|thousands?|000s?)|(?:in )?[km]{MARK})\)"
    r"|\bin (?:thousands|millions|lakhs?|crores?)\b|(?<!\d)['’]000\b"
)
_SCALE_ALONE = re.compile(
    rf"(?i)(?:{'|'.join(numerals.ENGLISH_SCALES)})\b|[十百千]?[万亿][美欧港日]?元"
)
_LARGE_MAJORITY = 4  # to one: a misread comma or two must not unsettle a document
_LONGEST_BARE = 9  # digits; a longer run without a separator is a serial number


class Amounts:
    def __init__(self, text: str, locale: Locale | None) -> None:
        self.currencies = Currencies(text, locale)
        self._scaled = bool(_COUNTED_IN.search(text))
        votes = Counter(_TELLING_NUMBER.findall(text))
        self._point = get_decimal_symbol(locale) if locale and not votes else None
        for point, other in (".,", ",."):
            if votes[point] > _LARGE_MAJORITY * votes[other]:
                self._point = point

    def find(self, text: str) -> list[Mention]:
        found = [*self._find_in_figures(text)]
        found += _find_in_chinese(text) if _CHINESE_UNIT.search(text) else ()
        found += self._find_in_english(text) if _ANY_NUMERAL.search(text.lower()) else ()
        return sorted(found, key=lambda mention: mention.start)

    def _find_in_figures(self, text: str) -> Iterator[Mention]:
        for match in _AMOUNT.finditer(text):
            figures, mark = match["figures"], match["before"] or match["after"] or match["euro"]
            bare = figures.replace(" ", "").isdigit() and not (
                mark or match["scale"] or match["round"]
            )
            if bare and (
                len(figures.replace(" ", "")) > _LONGEST_BARE or re.match(r"0\d", figures)
            ):
                continue
            values, doubt = self._parse_figures(figures, mark)
            if raised := match["raised"] or match["cents"]:
                cents = Decimal(unicodedata.normalize("NFKC", raised)).scaleb(-2)
                values = [value + cents for value in values]
                doubt = doubt if mark else "its raised digits may be cents, a note or a power"
            if scale := (match["scale"] or "").lower():
                scaled = [_format_cents(value * _SCALES[scale]) for value in values]
                # With no currency, or set apart after cents, a letter may be a tax code or a unit.
                clear = mark and not re.search(r"(?i)[.,]\d\d\s[mk]", match[0])
                values = scaled if clear or scale not in ("m", "k") else values + scaled
            elif self._scaled and mark != "元":
                doubt = "the document counts in thousands or more"
            if _GOES_ON.match(text, match.end()):
                doubt = "more digits follow it"
            signs = _read_signs(match)
            if match["trailing_minus"] == " Cr" and mark in ("INR", "₹"):
                doubt = "Cr may be a credit, or crores"
            readings = tuple(f"{sign * value + 0:f}" for value in values for sign in signs)
            bracketed = match["close"] and -1 in signs
            start = match.end("open") if match["open"] and not bracketed else match.start()
            end = match.start("close") if match["close"] and not bracketed else match.end()
            currency = self.currencies.resolve(mark) if mark else self.currencies.only
            if readings:
                yield Mention(start, end, readings, currency, bare, doubt)

    def _parse_figures(self, figures: str, mark: str | None) -> tuple[list[Decimal], str | None]:
        """What the figures may mean, and anything amiss with them."""
        if _PLAIN.fullmatch(figures):
            return [Decimal(figures)], None
        figures = re.sub(" ?([.,]) ?", r"\1", figures)
        readings = {point: _parse_decimal(figures, point) for point in ".,"}
        valid = {point: value for point, value in readings.items() if value is not None}
        if not valid:
            cents = re.fullmatch(r"\d{1,3}(?:[.,]\d{3})+[.,]\d\d", figures)
            repaired = [Decimal(re.sub(r"\D", "", figures)).scaleb(-2)] if cents else []
            return repaired, "its separators are irregular"
        if " " in figures and "." in figures:
            # Either grouped by spaces, or a quantity and then a price.
            return [*valid.values(), Decimal(figures.split(" ", 1)[1].replace(" ", ""))], None
        point = "." if mark and groups_with_comma(mark) and "," in figures else None
        point = self._point or point
        return ([valid[point]] if point in valid else sorted(set(valid.values()))), None

    def _find_in_english(self, text: str) -> Iterator[Mention]:
        for match in _IN_ENGLISH.finditer(text):
            whole = numerals.parse_english_integer(match["whole"])
            fraction = match["early"] or match["late"]
            cents = (
                int(fraction) if fraction else numerals.parse_english_integer(match["cents"] or "")
            )
            if whole is not None and cents is not None:
                mark = (match["first"] or match["last"]).strip()
                currency = "USD" if re.match(_AMERICAN, mark) else self.currencies.resolve(mark)
                value = Decimal(100 * whole + cents).scaleb(-2)
                yield Mention(*match.span(), (str(value),), currency)


def starts_with_scale(text: str) -> bool:
    return _SCALE_ALONE.match(text) is not None


def _find_in_chinese(text: str) -> Iterator[Mention]:
    for match in _IN_CHINESE.finditer(text):
        foreign = re.search("[美欧港日]元", match["words"])
        words = re.sub(r"\s|[美欧港日](?=元)", "", match["words"])
        value = numerals.parse_chinese_amount(words)
        if value is None or re.fullmatch("[一二两三四五六七八九]分", words):
            continue
        # Capitals are written so that nothing can be added: they end in 整, 角 or 分.
        cut_short = words[-1] in "元圆圓" and re.match(
            rf"\s*(?:[{_CHINESE}]|.[角分])", text[match.end() :]
        )
        doubt = "part of it could not be read" if cut_short else None
        reading = str(-value if match["minus"] else value)
        mark = foreign[0] if foreign else match["mark"] or "元"
        start = match.start() if match["minus"] else match.start("words")
        yield Mention(start, match.end(), (reading,), list_iso_codes(mark)[0], doubt=doubt)


def _parse_decimal(figures: str, point: str) -> Decimal | None:
    """The value if `point` is the decimal mark, or None if it cannot be."""
    group = "[ '’,]" if point == "." else "[ '’.]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    match = re.fullmatch(rf"({whole})(?:\{point}(\d+))?", figures)
    if not match or point in match[1]:
        return None
    return Decimal(re.sub(r"\D", "", match[1]) + "." + (match[2] or ""))


def _read_signs(match: re.Match[str]) -> list[int]:
    if (match["minus"] or "").endswith((" ", "—")) or match[0].endswith((" -", " –")):
        return [1, -1]  # a dash that is long or set apart may only lead the eye
    if match["trailing_minus"] == "-" and not re.search(r"[.,]\d\d$", match["figures"]):
        return [1, -1]  # or it closes a round sum, so that nothing can be added
    if match["minus"] and match["trailing_minus"] == "-":
        return [1, -1]  # dashes on both sides fence it in
    if match["minus"] or match["inner_minus"] or match["trailing_minus"]:
        return [-1]
    if match["close"]:
        # After words, brackets restate an amount; by themselves, they are an accountant's minus.
        earlier, _, before = match.string[: match.start()].rpartition("\t")
        if re.fullmatch(f"{MARK} ?", before):
            return [-1]
        if re.search(r"[^\W\d]", before) or re.search("[元圆圓角分整正]$", earlier):
            return [1]
        # Straight after a label, and in Chinese, they may be either.
        return [1, -1] if before.isspace() or re.search("[¥元]", match[0]) else [-1]
    return [1]


def _format_cents(value: Decimal) -> Decimal:
    return Decimal(f"{value:.2f}") if value == round(value, 2) else value

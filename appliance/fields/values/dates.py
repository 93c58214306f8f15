"""Dates in their usual spellings. The order of day, month and year is never assumed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import lru_cache

from babel import Locale

from appliance.fields.values.locales import LANGUAGES
from appliance.fields.values.mention import Mention
from appliance.fields.values.numerals import CHINESE_DIGITS, CHINESE_NUMERALS, parse_chinese_integer

_ORDERS = ("dmy", "mdy", "ymd")
_YEARS = range(1900, 2100)
_CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068 and 69 is 1969

# A time may follow with its space lost. A letter before a digit, but ISO's T, is a misread one.
_END = r"(?:(?![-./:A-SU-Za-z]?\d|O\b)|(?=\d\d:\d\d))"
_DOUBTS_AFTER = {
    re.compile(r"(?:(?<=\D19|\D20) \d\d|(?<=[-./]\d) \d)(?![\d:.,])"): "more digits follow it",
    re.compile(r"[^.\t\d]{0,40}\band\son\s(?:\w+\s)?\d"): "its sentence gives a second date",
    re.compile(r" ?(?:[-–~至到]|to |until |through )\s?\d++(?!:)"): "it starts a period",
}
# What has the shape of a date and is none. Nearly every British invoice gives a sort code.
_NAMED_OTHERWISE = re.compile(r"(?i)\b(?:sort(?:ing)?[ -]?code|s/c|version)\W{0,3}$")
_PART_OF_A_CODE = re.compile(r"\b[A-Z]{1,3}$")
_PRINTED_ORDER = re.compile(r"(?i)\b(?:(dd)[-./]mm|mm[-./]dd)[-./]yy")
_NEAR_YEARS = range(-2, 3)  # a date with a short year speaks only for those about as old
_NUMERIC = re.compile(
    rf"(?<!\d)(?<!\d[-./])(\d{{4}}|\d\d?) ?([-–./]) ?(\d\d?|\d \d) ?\2 ?(\d{{4}}|\d\d?){_END}"
)
_ANY_DATE = re.compile(r"\d\d|年")
_COMPACT = re.compile(r"(?<![\w./-])(\d{4})(\d\d)(\d\d)(?![\w-]|/(?!\d{6}\b))")
_HAN_PART = rf"[\d{CHINESE_NUMERALS}O]"
_CHINESE = re.compile(
    rf"((?:{_HAN_PART}\s?){{4}}|(?<!\d)\d\d)\s*年\s*({_HAN_PART}{{1,3}})\s*月\s*({_HAN_PART}{{1,4}})\s*[日号]"
)
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_DAY_WORDS = {word: day for day, word in enumerate(_ORDINALS.split(), start=1)}
_DAY_WORDS |= {f"twenty-{word}": 20 + day for word, day in _DAY_WORDS.items() if day < 10}
_DAY_WORDS |= {"thirtieth": 30, "thirty-first": 31}
_DAY_IN_FIGURES = r"(?:(?<!\d)|(?<=ju1))(?P<day>\d\d?)(?:st|nd|rd|th|er|[°o])?"
_DAY = rf"(?:{_DAY_IN_FIGURES}|\b(?P<day_word>{'|'.join(_DAY_WORDS)}))"
_GAP = r"[-,./\s]{0,3}"
_LOOK_BACK = 16  # characters
_WEEKDAYS = ("mon一", "tue二", "wed三", "thu四", "fri五", "sat六", "sun日天")
_WEEKDAY_BEFORE = re.compile(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}day)?[.,\s]{1,2}$")
_WEEKDAY_AFTER = re.compile(r"[ (]{0,2}(?:星期|周)([一二三四五六日天])")

# The separator; and 1 or -1 for a four-digit year that stands first or last, or else the year.
_Shape = tuple[str, int]


class Dates:
    def __init__(self, text: str, locale: Locale | None, language: str) -> None:
        self._months = _month_names(language, str(locale or language))
        month = rf"(?<![a-z])(?P<month>{'|'.join(map(re.escape, self._months))})(?![a-z])"
        year = rf"'?(?P<year>\d{{4}}|\d\d(?! ?(?:[ap]\.?m|h|days)\b)){_END}"
        self._any_month = re.compile("|".join(map(re.escape, self._months)))
        self._named = [
            re.compile(pattern, re.IGNORECASE)
            for pattern in (
                rf"{_DAY}(?:\s+day)?(?:\s+(?:of|de))?{_GAP}{month}(?:\s+del?)?{_GAP}{year}",
                rf"{month}{_GAP}{_DAY}(?!\d)(?:\s\d\d:\d\d:\d\d(?=\s\d{{4}}))?{_GAP}{year}",
                rf"(?<!\d)(?P<year>\d{{4}}){_GAP}{month}{_GAP}{_DAY}(?!\d)",
            )
        ]
        self._local_order = _order_of(locale)
        # Dates of one shape come from one hand, so 25/04/2025 settles 03/04/2025.
        self._orders: dict[_Shape, set[str]] = {}
        # The separators of those that cannot be in the locale's order. Dots are European.
        self._foreign = {"."} if self._local_order == "mdy" else set()
        for match, possible in _match_numeric(text):
            if _PART_OF_A_CODE.search(text, max(0, match.start() - _LOOK_BACK), match.start()):
                continue
            for shape in _list_shapes(match, possible, [0]):
                self._orders.setdefault(shape, set(_ORDERS)).intersection_update(possible)
            if self._local_order not in possible and len(match[1]) < 4:
                self._foreign.add(match[2])
        self._printed = {"dmy" if day else "mdy" for day in _PRINTED_ORDER.findall(text)}

    def find(self, text: str) -> list[Mention]:
        if not _ANY_DATE.search(text):
            return []
        mentions: list[Mention] = []
        found = [
            *self._find_numeric(text),
            *self._find_month_names(text),
            *_find_chinese_and_compact(text),
        ]
        for mention in sorted(found, key=lambda mention: mention.start):
            if not mentions or mention.start >= mentions[-1].end:
                for pattern, doubt in _DOUBTS_AFTER.items():
                    if pattern.match(text, mention.end):
                        mention = replace(mention, doubt=doubt)
                mentions.append(_check_weekday(mention, text))
        return mentions

    def _find_numeric(self, text: str) -> Iterator[Mention]:
        for match, readings in _match_numeric(text):
            alike = (
                self._orders.get(s, _ORDERS) for s in _list_shapes(match, readings, _NEAR_YEARS)
            )
            local = set() if match[2] in self._foreign else {self._local_order}
            for allowed in (set(_ORDERS).intersection(*alike), self._printed, local):
                narrowed = {order: day for order, day in readings.items() if order in allowed}
                readings = narrowed or readings
            yield Mention(*match.span(), tuple(sorted(set(readings.values()))))

    def _find_month_names(self, text: str) -> Iterator[Mention]:
        patterns = self._named if self._any_month.search(text.lower()) else []
        for match in (match for pattern in patterns for match in pattern.finditer(text)):
            day = match["day"] or _DAY_WORDS.get(match["day_word"].lower(), 0)
            month = self._months.get(match["month"].lower(), 0)
            if reading := _format_iso(match["year"], month, int(day)):
                yield Mention(*match.span(), (reading,))


def _check_weekday(mention: Mention, text: str) -> Mention:
    """A weekday beside a date settles its order, or shows that it was misread."""
    before = _WEEKDAY_BEFORE.search(text, max(0, mention.start - _LOOK_BACK), mention.start)
    named = before or _WEEKDAY_AFTER.match(text, mention.end)
    if not named:
        return mention
    weekdays = {day: _WEEKDAYS[date.fromisoformat(day).weekday()] for day in mention.readings}
    fitting = tuple(day for day, names in weekdays.items() if named[1].lower() in names)
    if fitting:
        return replace(mention, readings=fitting)
    return replace(mention, doubt="it does not fall on the weekday beside it")


def _find_chinese_and_compact(text: str) -> Iterator[Mention]:
    for match in _CHINESE.finditer(text):
        digits = "".join(match[1].replace("O", "0").split())
        year = "".join(str(CHINESE_DIGITS.get(digit, digit)) for digit in digits)
        month, day = map(_parse_day_or_month, match.group(2, 3))
        if year.isdecimal() and (reading := _format_iso(year, month, day)):
            yield Mention(*match.span(), (reading,))
    for match in _COMPACT.finditer(text):
        if reading := _format_iso(match[1], int(match[2]), int(match[3])):
            yield Mention(*match.span(), (reading,), bare=True)
        elif days := {
            _format_iso(match[0][4:], int(match[0][a : a + 2]), int(match[0][b : b + 2]))
            for a, b in ((0, 2), (2, 0))
        } - {None}:
            yield Mention(*match.span(), tuple(sorted(map(str, days))), bare=True)


def _parse_day_or_month(text: str) -> int:
    if set(text) <= set(CHINESE_NUMERALS):
        return parse_chinese_integer(text) or 0
    digits = text.replace("O", "0")
    return int(digits) if digits.isdecimal() else 0


def _match_numeric(text: str) -> Iterator[tuple[re.Match[str], dict[str, str]]]:
    """Each with what it would mean in each order."""
    for match in _NUMERIC.finditer(text):
        named = _NAMED_OTHERWISE.search(text, max(0, match.start() - _LOOK_BACK), match.start())
        if not named and (readings := _read_in_each_order(match)):
            yield match, readings


def _read_in_each_order(match: re.Match[str]) -> dict[str, str]:
    readings = {}
    for order in _ORDERS:
        parts = dict(zip(order, (match[1], match[3].replace(" ", ""), match[4]), strict=True))
        day = int(parts["d"]) if len(parts["d"]) < 4 else 0
        if reading := _format_iso(parts["y"], int(parts["m"]), day):
            readings[order] = reading
    return readings


def _list_shapes(
    match: re.Match[str], readings: dict[str, str], near: Iterable[int]
) -> list[_Shape]:
    if long_year := (len(match[1]) == 4) - (len(match[4]) == 4):
        return [(match[2], long_year)]
    return [(match[2], int(day[:4]) + step) for day in readings.values() for step in near]


def _format_iso(year_digits: str, month: int, day: int) -> str | None:
    year = int(year_digits)
    if len(year_digits) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    with suppress(ValueError):
        return date(year, month, day).isoformat() if year in _YEARS else None
    return None


@lru_cache
def _month_names(*locales: str) -> dict[str, int]:
    """Short forms are words elsewhere ("set", "out"), so they count only in their own language."""
    forms = [(language, "wide") for language in LANGUAGES]
    forms += [(locale, width) for locale in ("en", *locales) for width in ("wide", "abbreviated")]
    months = {"sept": 9, "jänner": 1}
    for locale, width in forms:
        for month, name in Locale.parse(locale).months["format"][width].items():
            unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
            months |= {spelling.lower().rstrip("."): month for spelling in (name, unaccented)}
    misread = {"ju1": 7, "0ct": 10}
    return {name: month for name, month in months.items() if name.isalpha()} | misread


def _order_of(locale: Locale | None) -> str | None:
    # English without a country settles nothing: its countries disagree.
    if locale is None or (locale.language == "en" and not locale.territory):
        return None
    pattern = locale.date_formats["short"].pattern.lower()
    return "".join(sorted("dmy", key=pattern.find))

"""The marks of currencies, and which currency a shared symbol means in a document."""

import re
from collections import Counter
from functools import cached_property

from babel import Locale
from babel.numbers import get_territory_currencies

from appliance.fields.values.mention import Mention

_CODES = """USD EUR GBP CNY JPY HKD TWD SGD MYR AUD CAD NZD CHF INR KRW SEK NOK DKK PLN CZK ZAR
    AED SAR THB IDR PHP MXN BRL HRK HUF RON BGN ISK ILS VND"""
_DOLLARS = ("USD", "HKD", "TWD", "SGD", "AUD", "CAD", "NZD", "MXN")
_MEANINGS: dict[str, tuple[str, ...]] = {
    **{code: (code,) for code in _CODES.split()},
    **dict.fromkeys(["RMB", "人民币", "元", "圆", "圓", "yuan"], ("CNY",)),
    **dict.fromkeys(["US $", "U$S", "us dollars", "u.s. dollars", "美元"], ("USD",)),
    **dict.fromkeys(["€", "欧元", "eur", "euro", "euros"], ("EUR",)),
    **dict.fromkeys(["£", "英镑", "pounds"], ("GBP",)),
    **dict.fromkeys(["港元", "港币"], ("HKD",)),
    **dict.fromkeys(["RM", "ringgit"], ("MYR",)),
    **dict.fromkeys(["$", "dollar", "dollars"], _DOLLARS),
    "日元": ("JPY",),
    **{f"{code[:2]}$": (code,) for code in _DOLLARS},
    **dict.fromkeys(["S$", "singapore dollars"], ("SGD",)),
    **dict.fromkeys(["A$", "australian dollars"], ("AUD",)),
    **dict.fromkeys(["C$", "CDN$", "canadian dollars"], ("CAD",)),
    "NT$": ("TWD",),
    "R$": ("BRL",),
    "₹": ("INR",),
    "Rs": ("INR", "PKR", "LKR", "NPR"),
    "Rs.": ("INR", "PKR", "LKR", "NPR"),
    "Rp": ("IDR",),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "zł": ("PLN",),
    "Kč": ("CZK",),
    "¥": ("CNY", "JPY"),
}
# Where these are spent, a comma before three digits only ever groups thousands.
_WRITTEN_WITH_POINT = {*_DOLLARS, "GBP", "CNY", "JPY", "MYR", "INR"}


def _build_pattern(mark: str) -> str:
    escaped = f"(?i:{re.escape(mark)})" if mark.islower() else re.escape(mark)
    before = "(?<![A-Za-z])" if re.match("[A-Za-z]", mark) else ""
    after = "(?![A-Za-z])" if re.search("[A-Za-z]$", mark) else ""
    return before + escaped + after


MARK = f"(?:{'|'.join(map(_build_pattern, sorted(_MEANINGS, key=len, reverse=True)))})"
_DECLARED = re.compile(
    r"(?i:\b(?:currency|w[aä]hrung|devise|valuta|mon?eda)|币种|\b(?:amounts?|prices|figures"
    r"|beträge|preise|montants|prix|bedragen|prijzen|importes|precios|importi|prezzi|valores)"
    rf"(?: [^\W\d]+){{0,3}}? [ie][nm])[:\s]{{1,3}}({MARK})(?! ?\d)"
)


def list_iso_codes(mark: str) -> tuple[str, ...]:
    return _MEANINGS.get(mark) or _MEANINGS.get(mark.lower(), (mark,))


def groups_with_comma(mark: str) -> bool:
    return _WRITTEN_WITH_POINT.issuperset(list_iso_codes(mark))


class Currencies:
    def __init__(self, text: str, locale: Locale | None) -> None:
        beside_figures = rf"({MARK})(?= ?\d|\))|(?<=\d) ?({MARK})"
        self._marks = Counter(before or after for before, after in re.findall(beside_figures, text))
        self._marks.update(re.findall(rf"\(({MARK})\)", text))  # a heading speaks for its column
        named = {list_iso_codes(mark)[0] for mark in self._marks if len(list_iso_codes(mark)) == 1}
        if re.search("[币额计发]", text):  # simplified characters: not Japanese
            named.add("CNY")
        local = get_territory_currencies(locale.territory) if locale and locale.territory else []
        declared = (list_iso_codes(mark) for mark in _DECLARED.findall(text))
        self._declared = {codes[0] for codes in declared if len(codes) == 1}
        self._hints = [self._declared, named, set(local)]

    def resolve(self, mark: str) -> str:
        """The ISO 4217 code, or a symbol such as `$` where nothing says whose."""
        codes = set(list_iso_codes(mark))
        for hint in (codes, *self._hints):
            if len(codes & hint) == 1:
                return (codes & hint).pop()
        return "$" if "USD" in codes else mark

    def find(self, text: str) -> list[Mention]:
        marks = re.finditer(MARK, text)
        return [Mention(*mark.span(), (self.resolve(mark[0]),)) for mark in marks]

    def is_attested(self, code: str | None, legible: bool) -> bool:
        """One mark may be a misread speck, unless it is `legible` and fits the locale."""
        local = self._hints[-1]
        named = sum(count for mark, count in self._marks.items() if self.resolve(mark) == code)
        return code in self._declared or named > 1 or (legible and (code in local or not local))

    @cached_property
    def only(self) -> str | None:
        """The currency of unmarked amounts, if the document declares and uses just one."""
        used = self._declared | {self.resolve(mark) for mark in self._marks}
        return used.pop() if len(used) == 1 and self.is_attested(min(used), False) else None

"""The marks of currencies, and which currency a shared symbol means in a document."""

import re

from babel import Locale
from babel.numbers import get_territory_currencies

from appliance.fields.values.mention import Mention

_CODES = """USD EUR GBP CNY JPY HKD TWD SGD MYR AUD CAD NZD CHF INR KRW SEK NOK DKK PLN CZK ZAR
    AED SAR THB IDR PHP MXN BRL HRK HUF RON BGN ISK ILS VND"""
_DOLLARS = ("USD", "HKD", "TWD", "SGD", "AUD", "CAD", "NZD", "MXN")
_MEANINGS: dict[str, tuple[str, ...]] = {
    **{code: (code,) for code in _CODES.split()},
    **dict.fromkeys(["RMB", "人民币", "元", "圆", "圓", "yuan"], ("CNY",)),
    **dict.fromkeys(["US$", "美元"], ("USD",)),
    **dict.fromkeys(["€", "欧元", "eur", "euro", "euros"], ("EUR",)),
    **dict.fromkeys(["£", "英镑", "pounds"], ("GBP",)),
    **dict.fromkeys(["HK$", "港元", "港币"], ("HKD",)),
    **dict.fromkeys(["RM", "ringgit"], ("MYR",)),
    **dict.fromkeys(["$", "dollar", "dollars"], _DOLLARS),
    "日元": ("JPY",),
    "S$": ("SGD",),
    "A$": ("AUD",),
    "C$": ("CAD",),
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


def _pattern(mark: str) -> str:
    escaped = f"(?i:{mark})" if mark.islower() else re.escape(mark)
    before = "(?<![A-Za-z])" if re.match("[A-Za-z]", mark) else ""
    after = "(?![A-Za-z])" if re.search("[A-Za-z]$", mark) else ""
    return before + escaped + after


MARK = f"(?:{'|'.join(map(_pattern, sorted(_MEANINGS, key=len, reverse=True)))})"


def meanings(mark: str) -> tuple[str, ...]:
    return _MEANINGS.get(mark) or _MEANINGS[mark.lower()]


def groups_with_comma(mark: str) -> bool:
    return _WRITTEN_WITH_POINT.issuperset(meanings(mark))


class Currencies:
    def __init__(self, text: str, locale: Locale | None) -> None:
        beside_figures = rf"({MARK})(?= ?\d|\))|(?<=\d) ?({MARK})"
        self._marks = {before or after for before, after in re.findall(beside_figures, text)}
        named = {meanings(mark)[0] for mark in self._marks if len(meanings(mark)) == 1}
        if re.search("[币额计发]", text):  # simplified characters: not Japanese
            named.add("CNY")
        local = get_territory_currencies(locale.territory) if locale and locale.territory else []
        self._hints = [named, set(local)]

    def named_by(self, mark: str) -> str:
        """The ISO 4217 code, or a symbol such as `$` where nothing says whose."""
        codes = set(meanings(mark))
        for hint in (codes, *self._hints):
            if len(codes & hint) == 1:
                return (codes & hint).pop()
        return "$" if "USD" in codes else mark

    def find(self, text: str) -> list[Mention]:
        marks = re.finditer(MARK, text)
        return [Mention(*mark.span(), (self.named_by(mark[0]),)) for mark in marks]

    @property
    def only(self) -> str | None:
        """The currency of unmarked amounts, if the document has just one."""
        used = {self.named_by(mark) for mark in self._marks}
        return used.pop() if len(used) == 1 else None

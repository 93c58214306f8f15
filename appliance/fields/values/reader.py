"""The values of each type in a stretch of a document's text."""

from functools import lru_cache

from babel import Locale
from babel.numbers import get_decimal_symbol

from appliance.fields.profile import ValueType
from appliance.fields.values.amounts import Amounts
from appliance.fields.values.dates import Dates
from appliance.fields.values.identifiers import find_ibans, find_tax_ids
from appliance.fields.values.locales import infer_language, infer_locale
from appliance.fields.values.mention import Mention
from appliance.fields.values.names import find_codes, find_name, find_text

_REMEMBERED = 20_000  # stretches of text, or some fifty dense pages


class Values:
    """Learns the conventions of one document from its whole `text`."""

    def __init__(self, text: str, locale: Locale | None) -> None:
        language = infer_language(text)
        self.locale = locale or infer_locale(text, language)
        # An English invoice from Germany may write 1,234 as either country does.
        agreed = self.locale and get_decimal_symbol(self.locale) == get_decimal_symbol(language)
        self._amounts = Amounts(text, self.locale if locale or agreed else None)
        self.currencies = self._amounts.currencies
        self._dates = Dates(text, self.locale, language)
        # Several fields, and each field's several steps, ask about the same stretches.
        self.find = lru_cache(_REMEMBERED)(self._find)

    def _find(self, kind: ValueType, text: str) -> list[Mention]:
        match kind:
            case "amount":
                return self._exclude_dates(self._amounts.find(text), text)
            case "number":
                amounts = self.find("amount", text)
                return [Mention(m.start, m.end, m.readings, doubt=m.doubt) for m in amounts]
            case "date":
                return self._dates.find(text)
            case "code":
                return self._exclude_dates(find_codes(text), text)
            case "name":
                return find_name(text)
            case "text":
                return find_text(text)
            case "iban":
                return list(find_ibans(text))
            case "tax_id":
                return self._exclude_dates(list(find_tax_ids(text)), text)
            case "currency":
                return self.currencies.find(text)
            case "choice" | "signature":  # these are marks on the page, and no text
                return []

    def _exclude_dates(self, mentions: list[Mention], text: str) -> list[Mention]:
        dates = (date for date in self.find("date", text) if not date.bare) if mentions else ()
        dated = {position for date in dates for position in range(date.start, date.end)}
        return [m for m in mentions if not dated.issuperset((m.start, m.end - 1))]

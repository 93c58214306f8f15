"""The language of a document and the country it comes from, where its text shows them."""

import re
from collections import Counter

from babel import Locale

# Words of trade that one language has to itself. Shared ones, such as "total", tell nothing.
_WORDS = {
    "en": "the and for invoice amount receipt due thank you your price qty cash change tax paid",
    "de": "und der für rechnung betrag mwst ust summe menge bitte sie gesamt vielen dank beleg"
    " tisch rückgeld gegeben",
    "fr": "et les du pour facture montant tva ttc ht quantité prix paiement merci vous avoir",
    "nl": "het van een voor factuur bedrag btw aantal totaal prijs omschrijving uw betalen"
    " contant kassa tafel",
    "es": "el los por factura fecha importe precio cantidad gracias pago imponible descripción",
    "it": "il di per della fattura importo prezzo totale grazie imponibile descrizione partita",
    "pt": "não em fatura valor preço quantidade obrigado contribuinte descrição emissão pagar",
}
LANGUAGES = tuple(_WORDS)
_LANGUAGE_OF = {word: language for language, words in _WORDS.items() for word in words.split()}
_FEWEST_WORDS = 3  # different ones; one or two may be a name's

_STATES = """A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI
    |S[CD]|T[NX]|UT|V[AT]|W[AIVY]"""
_SIGNS = {
    "US": rf"[A-Za-z][,.\ ]+(?:{_STATES})[,.\ ]+\d{{5}}\b(?!\ [A-Z][a-z]) | (?i:\bunited\ states)",
    "CA": r"\b[A-Z]\d[A-Z]\ \d[A-Z]\d\b | \b(?:HST|PST|TVQ|CAD)\b",
    "GB": r"£ | \b[A-Z]{1,2}\d[A-Z\d]?\ \d[ABD-HJLNP-UW-Z]{2}\b",
    "MY": r"\bRM\ ?\d | (?i:\bsdn\W{0,2}bhd)",
    "IN": r"₹ | \b(?:GSTIN|[CS]GST)\b",
    "AU": r"\bA\.?B\.?N\b",
    "SG": r"(?i:\bs(?:inga|')pore\b)",
    "HK": r"\bHK[$D]",
    "BR": r"R\$ | \bCNPJ\b",
    "CH": r"\bCHF\b",
    "CN": "[币额计发]",  # simplified characters
}
_DIALLING = """AT43 AU61 BE32 BR55 CH41 CN86 CZ420 DE49 DK45 ES34 FI358 FR33 GB44 HK852 HR385 IE353
    IN91 IT39 LU352 MX52 MY60 NL31 NO47 NZ64 PL48 PT351 SG65"""
_DIALLED = {entry[2:]: entry[:2] for entry in _DIALLING.split()}
_SIGN = re.compile("|".join(f"(?P<{code}>{sign})" for code, sign in _SIGNS.items()), re.VERBOSE)
_TELEPHONE = re.compile(rf"\+ ?({'|'.join(_DIALLED)})[ (.-]*\d[\d ().-]{{6}}")
_VAT_OR_IBAN = re.compile(rf"\b({'|'.join(_DIALLED.values())})U? ?(?:\d ?){{8}}")
_NORTH_AMERICAN_TELEPHONE = re.compile(r"(?<![\d-])\(?[2-9]\d\d[-). ]{1,2}\d{3}[-.]\d{4}(?![\d-])")
_DOLLAR_COUNTRIES = {"US", "CA", "AU", "NZ", "SG", "HK", "MX", "BR", "MY"}


def infer_language(text: str) -> str:
    words = _LANGUAGE_OF.keys() & re.findall(r"[^\W\d]+", text.lower())
    votes = Counter(_LANGUAGE_OF[word] for word in sorted(words)).most_common(1)
    return votes[0][0] if votes and votes[0][1] >= _FEWEST_WORDS else "en"


def infer_locale(text: str, language: str) -> Locale | None:
    """The locale that the page's addresses, numbers and currencies show.

    None where the countries on the page, be they seller's or buyer's, write dates apart.
    """
    countries = Counter(str(sign.lastgroup) for sign in _SIGN.finditer(text))
    countries.update(_DIALLED[code] for code in _TELEPHONE.findall(text))
    countries.update(_VAT_OR_IBAN.findall(text))
    if "€" in text or re.search(r"\bEUR\b", text):
        countries["150"] += 0  # Europe, but which country is not known
    if re.search(r"\$|\bUSD\b", text) and _DOLLAR_COUNTRIES.isdisjoint(countries):
        if not _NORTH_AMERICAN_TELEPHONE.search(text):
            return None if language in ("en", "es", "fr") else Locale(language)
        countries["US"] += 1
    if language != "en" and countries.keys().isdisjoint({"US", "CA"}):
        return Locale(language)
    # Canada writes dates in every order.
    orders = {country if country in ("US", "CN") else "day first" for country in countries}
    if len(orders) != 1 or "CA" in countries:
        return None
    country = countries.most_common(1)[0][0]
    return Locale.parse(f"und_{country}") if country != "150" else Locale("en", country)

"""How raised and lowered characters are spelt, so that plain text keeps 10⁷ apart from 107."""

import re
import unicodedata

_RAISED = dict(
    zip(
        "0123456789+-−–=()abcdefghijklmnoprstuvwxyz",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ",
        strict=True,
    )
)
_LOWERED = dict(
    zip("0123456789+-−–=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
_FRACTIONS = {unicodedata.normalize("NFKC", one): one for one in "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
# Marks that are raised by nature, and the commas of a list of notes.
_AS_THEY_ARE = "*†‡§,°®™©'’\"”′″"
# 1st and 2nd mean the same on the line, where a search finds them.
_ORDINAL = re.compile(r"st|nd|rd|th")


def spell_raised(text: str) -> str:
    """In Unicode's superscripts, or as ^(text) where one of them does not exist."""
    return text if _ORDINAL.fullmatch(text) else _spell(text, _RAISED, "^")


def spell_lowered(text: str) -> str:
    """In Unicode's subscripts, or as _(text) where one of them does not exist."""
    return _spell(text, _LOWERED, "_")


def spell_fraction(numerator: str, denominator: str) -> str:
    """As ¾, or as ⁵⁄₁₆. Either may follow a whole number with no space."""
    return _FRACTIONS.get(f"{numerator}⁄{denominator}") or (
        f"{spell_raised(numerator)}⁄{spell_lowered(denominator)}"
    )


def _spell(text: str, forms: dict[str, str], sign: str) -> str:
    if all(one in forms or one in forms.values() or one in _AS_THEY_ARE for one in text):
        return "".join(forms.get(one, one) for one in text)
    return f"{sign}({text})"

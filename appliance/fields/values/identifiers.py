"""Bank accounts and tax numbers, which carry check digits."""

import re
from collections.abc import Callable, Iterator

from stdnum import iban, vatin
from stdnum.au import abn
from stdnum.br import cnpj
from stdnum.ch import uid
from stdnum.cn import uscc
from stdnum.in_ import gstin

from appliance.fields.values.mention import Mention

_FAILED = "its check digits do not hold"
_IBAN = re.compile(r"(?:(?<![A-Z\d])|(?<=IBAN))[A-Z]{2} ?\d\d(?: ?[A-Z\d]){11,30}")
_COUNTRIES = "AT BE BG CHE CY CZ DE DK EE EL ES FI FR GB HR HU IE IT LT LU LV MT NL NO PL PT RO SE"
_COUNTRIES += " SI SK"
_TAX_ID = re.compile(
    rf"""(?<![A-Za-z\d]) (?<!\d[.,/-]) (?:(?P<country>{"|".join(_COUNTRIES.split())})[\ -]?)?
    [A-Z]{{0,2}}\d[A-Z\d]* (?:[\ ./-][A-Z]?\d[A-Z\d]*){{0,5}} (?![a-z])""",
    re.VERBOSE,
)
_LENGTHS = range(8, 21)
_FEWEST_DIGITS = 6
# Numbers that their form alone tells from any other code.
_NATIONAL: dict[str, Callable[[str], bool]] = {
    r"[1-9][1-9]\d{6}[A-Z\d]{10}": uscc.is_valid,
    r"\d\d[A-Z]{5}\d{4}[A-Z][A-Z\d]Z[A-Z\d]": gstin.is_valid,
    r"\d\d\.\d{3}\.\d{3}/\d{4}-\d\d": cnpj.is_valid,
    r"\d\d \d{3} \d{3} \d{3}": abn.is_valid,
    r"CHE.*": uid.is_valid,
}


def compact(identifier: str) -> str:
    return re.sub(r"[\W_]", "", identifier).upper()


def find_ibans(text: str) -> Iterator[Mention]:
    for match in _IBAN.finditer(text):
        whole = _find_valid_prefix(
            match[0], lambda number: iban.is_valid(number, check_country=False)
        )
        yield _make_mention(match.start(), whole or match[0], bool(whole))


def find_tax_ids(text: str) -> Iterator[Mention]:
    """The tax numbers in `text`.

    A number of no known form is bare: only a label makes it a tax number.
    """
    accounts = [
        range(account.start, account.end) for account in find_ibans(text) if account.checked
    ]
    for match in _TAX_ID.finditer(text):
        written = match[0]
        national = (check for form, check in _NATIONAL.items() if re.fullmatch(form, written))
        check = next(national, vatin.is_valid if match["country"] else None)
        if sum(map(str.isdigit, written)) < _FEWEST_DIGITS:
            continue
        if check and (whole := _find_valid_prefix(written, check)):
            yield _make_mention(match.start(), whole, checked=True)
        elif len(compact(written)) in _LENGTHS and not any(match.end() - 1 in a for a in accounts):
            bare = Mention(*match.span(), (compact(written),), bare=True)
            yield _make_mention(match.start(), written, checked=False) if check else bare


def _find_valid_prefix(written: str, is_valid: Callable[[str], bool]) -> str | None:
    """The groups of an identifier run on into whatever follows it, so its end is sought."""
    starts = (written[: group.end()] for group in reversed([*re.finditer(r"\w+", written)]))
    return next((start for start in starts if is_valid(compact(start))), None)


def _make_mention(start: int, written: str, checked: bool) -> Mention:
    doubt = None if checked else _FAILED
    return Mention(start, start + len(written), (compact(written),), doubt=doubt, checked=checked)

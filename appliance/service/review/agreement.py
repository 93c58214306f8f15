"""Whether a field's value is well formed, and whether a text bears it out."""

import datetime
import re
from collections.abc import Iterator
from decimal import Decimal

from appliance.document import Field
from appliance.text.comparison import strip_marks
from appliance.text.numbers import PLAIN_DECIMAL

_NUMERIC = ("amount", "number")
# Digits with their points. The second lets spaces group them too.
_NUMBERS = re.compile(r"\d(?:[\d.,']*\d)?"), re.compile(r"\d(?:[\d.,'\s]*\d)?")


def find_fault_in_form(name: str, field: Field) -> str | None:
    """Why a value is ill formed, if it is.

    A client may rely on an amount or a date keeping its form.
    """
    if field.value and field.type in _NUMERIC and not PLAIN_DECIMAL.fullmatch(field.value):
        return f"write `{name}` as a plain decimal, such as 1234.56"
    if field.value and field.type == "date" and not _is_date(field.value):
        return f"write `{name}` as a date, such as 2027-01-31"
    return None


def removes(before: str, after: str, raw: str) -> bool:
    """Whether a change took away the text that a field was read from. 7.00 is not in 17.00."""
    whole = r"(?<![\d−-])" + r"\s*".join(map(re.escape, raw.split())) + r"(?![.,]?\d)"
    return bool(raw.strip()) and len(re.findall(whole, after)) < len(re.findall(whole, before))


def shows(text: str, field: Field) -> bool:
    """Whether the text may be a printing of the field's value, in any locale."""
    value = field.value or ""
    if field.type in _NUMERIC:
        return abs(Decimal(value)) in _read_numbers(text)
    if field.type == "date":
        date = datetime.date.fromisoformat(value)
        numbers = {int(digits) for digits in re.findall(r"\d{1,4}", text)}
        month = date.month in numbers or bool(re.search(r"[^\W\d]{3}", text))
        return month and date.day in numbers and bool({date.year, date.year % 100} & numbers)
    return strip_marks(value) in strip_marks(text)


def _read_numbers(text: str) -> Iterator[Decimal]:
    for printed in (found for pattern in _NUMBERS for found in pattern.findall(text)):
        *groups, last = re.split(r"\D+", printed)
        if groups:
            yield Decimal(f"{''.join(groups)}.{last}")
        if not groups or len(last) == 3:  # the last point may set off thousands
            yield Decimal("".join(groups) + last)


def _is_date(text: str) -> bool:
    try:
        return datetime.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False

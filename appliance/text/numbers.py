"""What counts as a number in print. The parsers of amounts and dates are in `fields.values`."""

import re

# Digits with their points and sign, within a text. A dash between two numbers is no sign.
NUMBER = re.compile(r"(?:(?<!\d)-)?\d(?:[\d.,]*\d)?")
DECIMALS = re.compile(r"[.,]\d\d?$")
PLAIN_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")  # the form of a field's amount or number
# Found in a text that gives money or a rate.
AMOUNT = re.compile(r"[$€£¥￥%]|\d[.,]\d\d(?!\d)")
# Matches a whole entry of a table or a form that is a number with its units, or stands for one.
FIGURE = re.compile(
    r"[^\w]{0,3}[A-Z]{0,3}[$€£¥]?\s?\d[\d\s.,:/%±()–—-]*\w{0,3}\W{0,3}|[-–—]+|n[./]?a\.?"
)


def has_digit(text: str) -> bool:
    """Whether it has a digit, a Chinese numeral, a fraction or a raised digit."""
    return any(map(str.isnumeric, text))

"""Numbers written out in Chinese or in English."""

import re
from decimal import Decimal

CHINESE_DIGITS = {
    character: value
    for value, spellings in enumerate(
        ["零〇○", "一壹", "二贰貳两", "三叁參叄", "四肆", "五伍", "六陆陸", "七柒", "八捌", "九玖"]
    )
    for character in spellings
}
_PLACES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
CHINESE_SCALES = {"亿": 10**8, "億": 10**8, "万": 10**4, "萬": 10**4}
CHINESE_NUMERALS = "".join([*CHINESE_DIGITS, *_PLACES, *CHINESE_SCALES])

_DIGIT = f"[{''.join(CHINESE_DIGITS)}]"
_YUAN = re.compile(
    f"(?:([{CHINESE_NUMERALS}]+)[元圆圓])?零?(?:({_DIGIT})角)?零?(?:({_DIGIT})分)?[整正]?"
)

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
ENGLISH_SCALES = {"billion": 10**9, "million": 10**6, "thousand": 1000}
ENGLISH_NUMERALS = [*_ENGLISH, "hundred", *ENGLISH_SCALES]


def parse_chinese_amount(text: str) -> Decimal | None:
    """壹仟零伍元叁角 is 1005.30. None if it is ill formed, as it mostly is when misread."""
    match = _YUAN.fullmatch(text)
    if not match or not any(match.groups()):
        return None
    yuan = parse_chinese_integer(match[1]) if match[1] else 0
    jiao, fen = (CHINESE_DIGITS[digit or "零"] for digit in match.group(2, 3))
    return None if yuan is None else Decimal(100 * yuan + 10 * jiao + fen).scaleb(-2)


def parse_chinese_integer(text: str) -> int | None:
    for mark, scale in CHINESE_SCALES.items():
        before, found, after = text.partition(mark)
        if found:
            high, low = parse_chinese_integer(before), parse_chinese_integer(after)
            # In speech 一万五 is 15,000, so a lone digit after the scale is not safe to read.
            if not high or low is None or low >= scale or after in CHINESE_DIGITS:
                return None
            return high * scale + low
    total, digit, last_place = 0, None, 10_000
    for character in text:
        if character in _PLACES:
            place = _PLACES[character]
            if place >= last_place or not (digit or place == 10):
                return None
            total, digit, last_place = total + (digit or 1) * place, None, place
        elif digit:
            return None
        else:
            digit = CHINESE_DIGITS[character]
    if digit and last_place > 10 and text[-2:-1] in _PLACES:
        return None
    return total + (digit or 0)


def parse_english_integer(text: str) -> int | None:
    """The value of such words as `two thousand and forty-one`, or None if they make none."""
    total, group, last_scale = 0, 0, 10**12
    for word in re.findall("[a-z]+", text.lower()):
        if word == "hundred" and 0 < group < 100:
            group *= 100
        elif word in ENGLISH_SCALES and group and ENGLISH_SCALES[word] < last_scale:
            last_scale = ENGLISH_SCALES[word]
            total, group = total + group * last_scale, 0
        elif word in _ENGLISH and _can_follow(group % 100, _ENGLISH[word]):
            group += _ENGLISH[word]
        elif word != "and":
            return None
    return total + group


def _can_follow(so_far: int, value: int) -> bool:
    return so_far == 0 or (so_far >= 20 and so_far % 10 == 0 and value < 10)

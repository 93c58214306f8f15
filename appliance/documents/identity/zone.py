"""Takes a machine-readable zone apart: TD1 cards, TD2 cards, TD3 passports and visas.

Runs of fillers are often read too long or too short, so parts are found by their form.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

from appliance.document import Block, Line, Page
from appliance.geometry.transform import upright_box
from appliance.text.machine_zone import spell_zone_line

_TO_DIGITS = str.maketrans("OQDILZSGB", "000112568")
_TO_LETTERS = str.maketrans("012568", "OIZSGB")
_ALIKE = ("0O", "1I", "2Z", "5S", "8B")  # unlike 6 and G, a check digit tells these apart
NUMBER_LENGTH = 9  # places of a document's number, with its fillers
_PASSPORT_DATA, _CARD_DATA = 14, 15  # places of optional data, in TD3 and in TD1's first line
_DIGIT = "[0-9OQDILZSGB]"
_DATES = rf"(?P<birth>[0-9OQDILZSGB<]{{6}}{_DIGIT})(?P<sex>[MFXHN<])(?P<expiry>{_DIGIT}{{7}})"
_NUMBER = rf"(?P<number>\w{{9}}|\w{{3,8}}<+)(?P<check>{_DIGIT}|<)"
_SECOND_OF_TWO = re.compile(rf"{_NUMBER}(?P<nationality>\w\w[\w<]|D<+){_DATES}(?P<rest>.*)")
_DAMAGED_SECOND = re.compile(
    rf"(?P<number>.{{6,11}})(?P<check>.)(?P<nationality>...){_DATES}(?P<rest>.*)"
)
_FIRST_OF_THREE = re.compile(rf"(?P<type>[ACI1][\w<])(?P<state>D<+|\w{{3}}){_NUMBER}(?P<rest>.*)")
_SECOND_OF_THREE = re.compile(rf"{_DATES}(?P<nationality>D<+|\w{{3}})(?P<rest>.*)")
_FIRST_OF_TWO = re.compile(r"(?P<type>\w[\w<]?)(?P<state>D<+|\w{3})(?P<names>\w.*)")


class ZoneLine(NamedTuple):
    text: str
    source: Line | Block
    page: int


class ZonePart(NamedTuple):
    text: str
    line: ZoneLine
    holds: bool | None = None  # its check digit, if it has one
    repaired: bool = False
    check: str = ""  # the digit, where it failed


@dataclass(frozen=True)
class MachineZone:
    parts: dict[str, ZonePart]  # under the names of the fields
    holds: bool  # the composite check digit, which a visa lacks


def compute_check_digit(text: str) -> str:
    values = (0 if character == "<" else int(character, 36) for character in text)
    return str(sum(value * weight for value, weight in zip(values, cycle((7, 3, 1)))) % 10)


def list_zone_lines(page: Page) -> list[ZoneLine]:
    """From the top. The unified engine gives blocks alone."""
    sources: list[Line | Block] = [line for block in page.blocks for line in block.lines]
    sources += [block for block in page.blocks if not block.lines]
    found = [
        ZoneLine(spelt, source, page.index)
        for source in sources
        for text in (source.text.split() if isinstance(source, Block) else [source.text])
        if (spelt := spell_zone_line(text))
    ]
    return sorted(found, key=lambda line: upright_box(line.source, page)[1])


def find_zones(page: Page) -> Iterator[MachineZone]:
    lines = list_zone_lines(page)
    for place, line in enumerate(lines):
        above, below = lines[place - 1] if place else None, next(iter(lines[place + 1 :]), None)
        first = above and _FIRST_OF_THREE.fullmatch(above.text)
        if above and first and (second := _SECOND_OF_THREE.fullmatch(line.text)):
            yield _read_three_lines(first, above, second, line, below)
        elif second := _SECOND_OF_TWO.fullmatch(line.text) or _DAMAGED_SECOND.fullmatch(line.text):
            dates = second["birth"] + second["expiry"]
            if sum(map(str.isdigit, dates)) > len(dates) / 2:
                yield _read_two_lines(above, second, line)


def _read_two_lines(above: ZoneLine | None, second: re.Match[str], line: ZoneLine) -> MachineZone:
    number, check = _pad(second["number"], NUMBER_LENGTH), second["check"].translate(_TO_DIGITS)
    parts = _read_holder(second, line) | {"number": _check_number(number, check, line)}
    if above and (first := _FIRST_OF_TWO.fullmatch(above.text)):
        parts |= _read_issuer(first, above) | _read_names(first["names"], above)
    checked = _pad(parts["number"].text, NUMBER_LENGTH) + check + _spell_dates(second)
    data, composite = second["rest"][:-1], second["rest"][-1:]
    # A passport's optional data end in a check digit of their own; a TD2 card's do not.
    layouts = _pad(data[:-1], _PASSPORT_DATA) + data[-1:].translate(_TO_DIGITS), data
    is_visa = bool(above and above.text.startswith("V"))
    return MachineZone(parts, is_visa or any(_is_borne_out(checked, x, composite) for x in layouts))


def _read_three_lines(
    first: re.Match[str],
    above: ZoneLine,
    second: re.Match[str],
    line: ZoneLine,
    below: ZoneLine | None,
) -> MachineZone:
    number, check = _pad(first["number"], NUMBER_LENGTH), first["check"].translate(_TO_DIGITS)
    if check == "<" and (more := first["rest"].partition("<")[0]):  # a number of over nine places
        part = _check_number(number + more[:-1], more[-1].translate(_TO_DIGITS), above)
    else:
        part = _check_number(number, check, above)
    parts = _read_issuer(first, above) | _read_holder(second, line) | {"number": part}
    parts |= _read_names(below.text, below) if below else {}
    data = _pad(first["rest"], _CARD_DATA) + _spell_dates(second) + second["rest"][:-1]
    checked = _pad(part.text[:NUMBER_LENGTH], NUMBER_LENGTH) + check
    return MachineZone(parts, _is_borne_out(checked, data, second["rest"][-1:]))


def _read_issuer(match: re.Match[str], line: ZoneLine) -> dict[str, ZonePart]:
    texts = {"document_type": match["type"], "issuing_state": match["state"]}
    return {name: ZonePart(_spell_letters(text), line) for name, text in texts.items()}


def _read_holder(match: re.Match[str], line: ZoneLine) -> dict[str, ZonePart]:
    parts = {"nationality": ZonePart(_spell_letters(match["nationality"]), line)}
    parts |= {"sex": ZonePart(match["sex"], line)} if match["sex"] in "MFX" else {}
    for name in ("birth", "expiry"):
        digits = match[name].translate(_TO_DIGITS)
        parts[f"{name}_date"] = ZonePart(
            digits[:6], line, compute_check_digit(digits[:6]) == digits[6]
        )
    return parts


def _read_names(text: str, line: ZoneLine) -> dict[str, ZonePart]:
    """What follows the given names and two fillers is more fillers, however it was read."""
    ended = text.partition("<<<<")[0]
    surname, given, *_ = [*re.split("<{2,}", ended), ""]
    parts = {"surname": surname, "given_names": given}
    return {name: ZonePart(_spell_letters(text), line) for name, text in parts.items() if text}


def _check_number(number: str, check: str, line: ZoneLine) -> ZonePart:
    """Where the check fails, and a swap of look-alikes mends it, that is the best guess."""
    if compute_check_digit(number) == check:
        return ZonePart(number.strip("<"), line, True)
    # With more swaps than these, one of the tries would pass by chance.
    tries = dict.fromkeys([number.replace("O", "0"), *_swap_alike(number)])
    if mended := next((one for one in tries if compute_check_digit(one) == check), None):
        return ZonePart(mended.strip("<"), line, True, repaired=True, check=check)
    return ZonePart(number.strip("<"), line, False, check=check)


def _swap_alike(text: str) -> Iterator[str]:
    for place, character in enumerate(text):
        for pair in (pair for pair in _ALIKE if character in pair):
            yield text[:place] + pair.replace(character, "") + text[place + 1 :]


def _is_borne_out(checked: str, data: str, composite: str) -> bool:
    digit = composite.translate(_TO_DIGITS)
    return any(compute_check_digit(checked + x) == digit for x in (data, data.replace("O", "0")))


def _spell_dates(match: re.Match[str]) -> str:
    return (match["birth"] + match["expiry"]).translate(_TO_DIGITS)


def _spell_letters(text: str) -> str:
    return text.translate(_TO_LETTERS).replace("<", " ").strip()


def _pad(text: str, length: int) -> str:
    return text.rstrip("<").ljust(length, "<")

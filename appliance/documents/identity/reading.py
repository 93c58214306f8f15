"""The fields of the `id` profile: those of the zone, held against the print above it."""

import re
import unicodedata
from datetime import date

from rapidfuzz.distance import Levenshtein

from appliance.document import CONFIRMED_CONFIDENCE, Field, Line, Page
from appliance.documents.identity.zone import (
    NUMBER_LENGTH,
    MachineZone,
    ZonePart,
    compute_check_digit,
    find_zones,
)
from appliance.fields.profile import Profile, blank_field
from appliance.fields.text import DocumentText
from appliance.text.machine_zone import spell_zone_line

_NAMES = ("surname", "given_names")
_STATES = ("nationality", "issuing_state")
_LEGIBLE = 0.9  # a word's confidence, where nothing else bears it out
_CHECKED = 0.99  # the confidence of a part whose check digit holds, if the print lacks it
_MOST_SLIPS = 2  # characters, between two readings of one number
_LAST_EXPIRY = 69  # two-digit years above it are of the 1900s
# Doc 9303 lets a state drop these letters' marks, or else spell them out.
_SPELT_OUT = {"Ä": "AE", "Ö": "OE", "Ü": "UE", "Å": "AA"}
_ALWAYS_SPELT = {"Æ": "AE", "Ø": "OE", "Œ": "OE", "Þ": "TH", "Ð": "D", "Đ": "D", "Ł": "L", "'": ""}


def read_identity(
    pages: list[Page], text: DocumentText, profile: Profile, labelled: dict[str, Field]
) -> dict[str, Field]:
    """The zone's fields. `labelled`, found by the printed labels, stands in for any it lacks."""
    zones = [zone for page in pages for zone in find_zones(page)]
    fields = {name: labelled[name] for name in profile.fields if name in labelled}
    for field in fields.values():
        field.doubt("no machine-readable zone bears it out")
    if not zones:
        return fields
    zone = max(zones, key=lambda one: one.holds)
    printed = _spell_print(text)
    for name, part in zone.parts.items():
        if name in profile.fields:
            fields[name] = _judge(name, part, zone, printed, blank_field(profile.fields[name].type))
    if len({one.parts["number"].text for one in zones}) > 1:
        for field in fields.values():
            field.doubt("the file seems to hold more than one document")
    return {name: fields[name] for name in profile.fields if name in fields}


def _judge(name: str, part: ZonePart, zone: MachineZone, printed: str, field: Field) -> Field:
    source = part.line.source
    field.raw, field.page, field.bbox = part.text, part.line.page, source.bbox
    field.value = _read_date(name, zone, printed) if field.type == "date" else part.text
    words = [w for w in source.words if w.text.strip("<")] if isinstance(source, Line) else []
    legibility = min((word.confidence for word in words), default=0.0)
    states = [zone.parts[n].text for n in _STATES if n in zone.parts]
    shown = _is_printed(name, part.text, printed) or (name in _STATES and states == [part.text] * 2)
    may_slip = part.holds is None or name == "number"  # a check digit is blind to G for 6
    better = _find_printed_number(part, printed)
    field.status, field.reason = "ok", None
    field.confidence = _CHECKED if part.holds else round(legibility, 3)
    if shown:
        field.confidence = CONFIRMED_CONFIDENCE
    if field.value is None:
        field.status, field.reason, field.confidence = "missing", "the zone gives no such date", 0
    elif part.holds is False or (better and not shown):
        field.value = better or field.value
        field.doubt("its check digit fails")
    elif part.holds and not zone.holds:
        field.doubt("the zone's last check digit fails")
    elif name in _NAMES and not part.line.text.endswith("<"):
        field.doubt("the zone may have cut it short")
    elif name in _NAMES and "given_names" not in zone.parts:
        field.doubt("the zone does not part it from the given names")
    elif not shown and (part.repaired or (legibility < _LEGIBLE and may_slip)):
        field.doubt("it was hard to read")
    return field


def _find_printed_number(part: ZonePart, printed: str) -> str | None:
    """The better guess at a misread number: one like it in the print, which passes its check."""
    codes = re.findall(r"\b[A-Z0-9]{6,9}\b", printed)
    alike = (code for code in codes if Levenshtein.distance(code, part.text) <= _MOST_SLIPS)
    valid = (c for c in alike if compute_check_digit(c.ljust(NUMBER_LENGTH, "<")) == part.check)
    return next(valid, None)


def _is_printed(name: str, text: str, printed: str) -> bool:
    """A name or a code must stand by itself there, or it might be a part of a longer one."""
    if name == "number":
        return bool(re.search(rf"(?<!\w){' ?'.join(map(re.escape, text))}(?!\w)", printed))
    edge = r"(?:^|\t| ?[,:/] ?)", r"(?:$|\t| ?[,/])"
    return bool(re.search(rf"(?m){edge[0]}{text}{edge[1]}", printed))


def _spell_print(text: DocumentText) -> str:
    """The text outside the zone in the zone's alphabet, in each way that a state may spell it."""
    phrases = (line for row in text.rows for p in row.phrases for line in p.text.splitlines())
    whole = "\n".join(line for line in phrases if not spell_zone_line(line) and "<<" not in line)
    plain = whole.upper().translate(str.maketrans(_ALWAYS_SPELT)).replace("-", " ")
    both = f"{plain}\n{plain.translate(str.maketrans(_SPELT_OUT))}"
    return "".join(c for c in unicodedata.normalize("NFKD", both) if not unicodedata.combining(c))


def _read_date(name: str, zone: MachineZone, printed: str) -> str | None:
    """A holder was born in the latest year that is past, unless the print names the earlier."""
    digits = zone.parts[name].text
    try:
        day = date(2000 + int(digits[:2]), int(digits[2:4]), int(digits[4:]))
        if name == "birth_date":
            expiry = _read_date("expiry_date", zone, printed) or "9999"
            earlier = day > date.today() or day.isoformat() > expiry
            earlier |= bool(re.search(rf"\b19{digits[:2]}\b", printed))
        else:
            earlier = day.year % 100 > _LAST_EXPIRY
        return day.replace(year=day.year - 100 * earlier).isoformat()
    except ValueError:
        return None

"""The lines of a passport's or a card's machine-readable zone (ICAO Doc 9303), as they are read."""

import re
import unicodedata

from msgspec.structs import replace

from appliance.document import Line

# The reader has seen few rows of fillers, and takes them for kana or for quotation marks.
_FILLERS = str.maketrans(dict.fromkeys("くクへヘ〈‹ㄑ人≤", "<") | dict.fromkeys("《«≪", "<<"))
_ZONE_LINE = re.compile(r"[A-Z0-9<]{24,48}")
_DATES = re.compile(r"\d{7}[MFX<]\d{7}")
_LEAST_READ = 20  # characters; a line has 30 to 44, but a run of fillers is often read too short
_MOST_FILLERS = 20  # of one run that are kept, since it may as well be read too long
_LEAST_SPELT = 24  # to which fillers are added again


def spell_zone_line(text: str) -> str | None:
    """The line in the zone's own alphabet, or None if it is no line of a zone."""
    if len(text) < _LEAST_READ or sum(map(str.islower, text)) > len(text) // 4:
        return None
    spelt = "".join(unicodedata.normalize("NFKC", text).split()).translate(_FILLERS).upper()
    if "<<<" in spelt:  # whatever else is read among the fillers, and however many there seem
        spelt = re.sub(r"(?<=<<)[^A-Z0-9<]", "<", spelt)
        spelt = re.sub("<+", lambda run: run[0][:_MOST_FILLERS], spelt).ljust(_LEAST_SPELT, "<")
    marked = "<<" in spelt or _DATES.search(spelt)
    return spelt if marked and _ZONE_LINE.fullmatch(spelt) and spelt.strip("<") else None


def mend_fillers(lines: list[Line]) -> list[Line]:
    """Give the fillers of a zone as `<`, whatever they were taken for."""
    return [_refill(line) if spell_zone_line(line.text) else line for line in lines]


def _refill(line: Line) -> Line:
    words = [replace(word, text=word.text.translate(_FILLERS)) for word in line.words]
    return replace(line, text=line.text.translate(_FILLERS), words=words)

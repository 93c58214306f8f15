"""What splitting needs to know of a page: a few kilobytes, taken from its text and boxes."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from math import log, log1p
from statistics import median
from typing import NamedTuple

from appliance.document import BBox, Page
from appliance.documents.identity.zone import list_zone_lines
from appliance.documents.splitting.cues import Cues, find_cues, fold_words
from appliance.fields.passage import HAN
from appliance.geometry.boxes import height_of, union
from appliance.geometry.transform import upright_box

Features = dict[str, float]

_EDGE_ROWS = 4  # at the top and at the foot, where running heads and page numbers are
_TITLE_WORDS, _TITLE_ROWS = 9, 18  # a title is no longer than this, and stands no lower
_OPENING_WORDS, _CLOSING_WORDS = 70, 60
_FEW_WORDS = 30  # as on a last page that holds only what ran over
_PROSE_CHARACTERS = 55  # in a line of running text, at least
_LARGE = 1.25  # of the usual line height: a heading's
_LEAST_CHARACTERS = 12  # fewer characters are dust, punched holes or a page number
_NARROW = 28  # line heights across the print, within which a till's receipt stays
_ROLL_ASPECT = 1.6  # height over width; A4 has 1.41
_ROLL_PIXELS = 900  # across; a letter is wider even at 110 dpi

_PAGE_NUMBER = re.compile(
    r"(?i)\b(?:page|pg|sheet|seite|blatt|p[aá]g(?:ina)?|str(?:ana|anica|ona))(?: no| nr)?\W{0,3}"
    r"(\d{1,3})(?: ?(?:of|/|von|sur|van|de|di|od|z) ?(\d{1,3}))?(?![\d.,])"
    r"|第 ?(\d{1,3}) ?页(?:\W{0,3}共 ?(\d{1,3}))?"
)
_BARE_PAGE_NUMBER = re.compile(r"[-–— ]*(\d\d?)(?: ?(?:/|of) ?(\d\d?))?[-–— ]*")
_REFERENCE = re.compile(
    r"(?i)(?:\b(?:invoice|inv|receipt|bill|credit note|statement|contract|document|doc|folio"
    r"|rechnungs?|beleg|facture|factuur|factura|fatt?ura)[- .]{0,2}"
    r"(?:number|nummer|num|n[o°ºr]?|#)?|发票号码|合同编号|单据号|小票号)[ .:#]{0,4}"
    r"([A-Z]{0,5}[-/ ]?\d[\w/-]{2,})(?![.,]\d)"
)
_DATE = re.compile(
    r"\b\d{1,4}[-./]\d\d?[-./]\d{2,4}\b|\d{4} ?年 ?\d\d? ?月 ?\d\d?"
    r"|\b\d\d?[-. ]{1,2}[A-Za-zéûä]{3,9}[-., ]{1,2}(?:19|20)\d\d\b|\b[A-Z]\w{2,8}\.? \d\d?, ?\d{4}"
)
_DATED_ROW = re.compile(
    r"(?:\d{4}[-./]?)?\d\d?[-./ ](?:\d\d?|[A-Za-z]{3})\b|[A-Z]\w\w \d\d?\b|20\d{6}\b"
)
_TIME = re.compile(r"\b[012]?\d:[0-5]\d\b")
MONEY = re.compile(r"(?<![\d.,])\d[\d,.]*[.,]\d\d(?![./]?\d|%)")
_CODE = re.compile(r"\d{5,}")
_CONTACT = re.compile(r"(?i)\b(?:tel|phone|fax|www|e-?mail)\b|\w@\w|电话|地址")
_POSTCODE = re.compile(r"\b\d{4,5} [A-Z][a-zäöü]|\b[A-Z]{2},? \d{5}\b|\b[A-Z]\w?\d\w? \d[A-Z]{2}\b")
_CLAUSE = re.compile(
    r"(?i)(?:section |article |§ ?)?(\d\d?)[.)] ?(?:\d\d?\.? )?[^\W\d]|\(([a-z]|[ivx]+)\) "
    r"|第([一二三四五六七八九十]+)条"
)
_SIGNED = re.compile(r"(?im)/s/|^(?:by|its|title) ?:")
_HAN = re.compile(f"[{HAN}]")


class PageNumber(NamedTuple):
    number: int
    total: int | None
    worded: bool  # a figure by itself may be something else


class _Entry(NamedTuple):
    box: BBox
    text: str


@dataclass(frozen=True)
class Outline:
    content: Features  # tells the kind
    opening: Features  # tells whether a document starts here
    closing: Features  # and whether one ends here
    number: PageNumber | None
    references: frozenset[str]  # labelled as the document's number
    codes: frozenset[str]
    dates: frozenset[str]
    amounts: frozenset[str]
    totals: frozenset[str]  # the last amount of each row that is labelled as one
    words: frozenset[str]
    head: list[str]
    foot: list[str]
    clauses: list[int]
    size: tuple[int, int]
    line_height: float
    margins: tuple[int, int]
    template: str | None


def list_entries(page: Page) -> list[_Entry]:
    """A page's lines in the upright frame. A block without lines is spread evenly over its box."""
    entries = []
    for block in (block for block in page.blocks if block.type not in ("barcode", "comment")):
        entries += [_Entry(upright_box(line, page), line.text) for line in block.lines]
        if not block.lines and (texts := block.text.splitlines()):
            left, top, right, bottom = upright_box(block, page)
            step = (bottom - top) // len(texts)
            tops = (top + step * number for number in range(len(texts)))
            entries += [
                _Entry((left, y, right, y + step), t) for y, t in zip(tops, texts, strict=True)
            ]
    plain = (_Entry(box, unicodedata.normalize("NFKC", text).strip()) for box, text in entries)
    return sorted((e for e in plain if e.text), key=lambda entry: entry.box[1] + entry.box[3])


def draw_outline(page: Page) -> Outline | None:
    """The features and values by which a page is split off. None if it is as good as blank."""
    entries = list_entries(page)
    characters = sum(sum(map(str.isalnum, text)) for _, text in entries[:_LEAST_CHARACTERS])
    if characters < _LEAST_CHARACTERS:
        return None
    height = max(1.0, median(height_of(entry.box) for entry in entries))
    rows = _group_rows(entries, height)
    texts = [" ".join(entry.text for entry in row) for row in rows]
    whole = "\n".join(texts)
    words = fold_words(whole)
    cues, titles = find_cues(words), _find_titles(rows, height)
    left, _, right, _ = union(entry.box for entry in entries)
    clauses = [match for text in texts if (match := _CLAUSE.match(text))]
    content = _count_cues("", cues) | titles | _describe_print(page, entries, texts, whole)
    content["width in lines"] = log(max(1, right - left) / height / 40)
    content["narrow"] = right - left < _NARROW * height
    content["clauses"] = log1p(len(clauses))
    return Outline(
        content,
        titles | _describe_opening(texts, words, cues, clauses),
        _describe_closing(texts, words, cues),
        _find_page_number(rows, texts),
        frozenset(re.sub(r"\D", "", code) for code in _REFERENCE.findall(whole)),
        frozenset(_CODE.findall(whole)),
        frozenset(_DATE.findall(whole)),
        frozenset(MONEY.findall(whole)),
        frozenset(_find_totals(texts)),
        frozenset(word for word in words if len(word) > 3 or _HAN.match(word)),
        [entry.text.casefold() for row in rows[:_EDGE_ROWS] for entry in row],
        [entry.text.casefold() for row in rows[-_EDGE_ROWS:] for entry in row],
        [int(match[1]) for match in clauses if match[1]],
        (min(page.width, page.height), max(page.width, page.height)),
        height,
        (left, right),
        page.template,
    )


def _group_rows(entries: list[_Entry], height: float) -> list[list[_Entry]]:
    rows: list[list[_Entry]] = []
    level = -2 * height
    for entry in entries:
        if (middle := (entry.box[1] + entry.box[3]) / 2) - level > height / 2 or not rows:
            rows.append([])
            level = middle
        rows[-1].append(entry)
    return [sorted(row) for row in rows]


def _count_cues(place: str, cues: Cues) -> Features:
    return {place + group: log1p(len(found)) for group, found in cues.items()}


def _find_titles(rows: list[list[_Entry]], height: float) -> Features:
    titles: Features = {}
    for box, text in (entry for row in rows[:_TITLE_ROWS] for entry in row):
        if len(text) < _PROSE_CHARACTERS and len(words := fold_words(text)) <= 2 * _TITLE_WORDS:
            lone = len(text.split()) <= _TITLE_WORDS // 2 and ":" not in text
            for group in find_cues(words):
                if group.endswith("title") or group in ("annex", "resumed", "receipt"):
                    titles[f"line of {group}"] = 1
                    if lone and (text.isupper() or height_of(box) > _LARGE * height):
                        titles[f"heading of {group}"] = 1
    return titles


def _describe_print(page: Page, entries: list[_Entry], texts: list[str], whole: str) -> Features:
    priced = [text for text in texts if MONEY.search(text)]
    lengths = [len(text) + len(_HAN.findall(text)) for _, text in entries]
    letters = re.findall("[A-Za-z]", whole)
    blanks = sum(text.endswith((":", "?")) or "___" in text for _, text in entries)
    zone = len(list_zone_lines(page))
    boxes = sum(len(block.checkboxes) for block in page.blocks)
    upright = page.upright_size or (page.width, page.height)
    return {
        "always": 1,
        "priced rows": len(priced) / len(texts),
        "no amount": not priced,
        "dated and priced rows": log1p(sum(bool(_DATED_ROW.match(text)) for text in priced)),
        "prose": sum(n for n in lengths if n > _PROSE_CHARACTERS) / sum(lengths),
        "capitals": sum(map(str.isupper, letters)) / (len(letters) + 20),
        "blanks": log1p(blanks),
        "sentences": log1p(len(re.findall(r"[a-z]{2}[.?]\s+[A-Z]|。", whole))),
        "checkboxes": log1p(max(boxes, sum(map(whole.count, "☐☑☒□")))),
        "time of day": bool(_TIME.search(whole)),
        "contact": bool(_CONTACT.search(whole)),
        "postcodes": min(2, len(_POSTCODE.findall(whole))),
        "machine-readable zone": zone > 1,
        "a card's zone": zone == 3,
        "on a roll": upright[1] > _ROLL_ASPECT * upright[0] or upright[0] < _ROLL_PIXELS,
    }


def _describe_opening(
    texts: list[str], words: list[str], cues: Cues, clauses: list[re.Match[str]]
) -> Features:
    top = "\n".join(texts[:_TITLE_ROWS])
    first = next((text for text in texts[:_EDGE_ROWS] if len(text) > _PROSE_CHARACTERS), "")
    early = find_cues(words[:_OPENING_WORDS])
    return _count_cues("early ", early) | {
        "any salutation": "salutation" in cues,
        "any preamble": log1p(len(cues.get("preamble", ()))),
        "valediction alone": "valediction" in cues and "salutation" not in cues,
        "contact at the top": bool(_CONTACT.search(top)),
        "postcodes at the top": min(2, len(_POSTCODE.findall(top))),
        "date at the top": bool(_DATE.search(top)),
        "starts in prose": len(texts[0]) > _PROSE_CHARACTERS and not texts[0].isupper(),
        "starts in a sentence": first[:1].islower() and first[1:2].isalpha(),
        "starts with amounts": any(MONEY.search(text) for text in texts[:2]),
        "starts with a later clause": bool(clauses) and clauses[0][1] not in (None, "1"),
        "signed early": "signing" in early or bool(_SIGNED.search(top)),
        "few words": len(words) < _FEW_WORDS and not any("title" in group for group in early),
    }


def _describe_closing(texts: list[str], words: list[str], cues: Cues) -> Features:
    last = next((t for t in texts[:-_EDGE_ROWS:-1] if len(t) > _PROSE_CHARACTERS), ".")
    late = find_cues(words[-_CLOSING_WORDS:])
    ends = {group: own for group, own in late.items() if group in ("signing", "goes_on", "resumed")}
    return _count_cues("late ", ends) | {
        "has a total": "total" in cues,
        "has a valediction": "valediction" in cues,
        "salutation alone": "salutation" in cues and "valediction" not in cues,
        "ends in a sentence": last[-1].islower() or last[-1] in ",;",
    }


def _find_totals(texts: list[str]) -> Iterator[str]:
    for text in texts:
        if (amounts := MONEY.findall(text)) and "total" in find_cues(fold_words(text)):
            yield from (amount for amount in amounts[-1:] if amount.strip("0.,"))


def _find_page_number(rows: list[list[_Entry]], texts: list[str]) -> PageNumber | None:
    """A page that is only referred to, as in "see page 2", is told by its words."""
    for row, text in zip(rows, texts, strict=True):
        for match in _PAGE_NUMBER.finditer(text):
            number, count = int(match[1] or match[3]), match[2] or match[4]
            own = any(entry.text.startswith(match[0][:2]) for entry in row)
            cited = re.search(
                r"(?i)\b(?:see|on|to|from|siehe|auf|voir|en) $", text[: match.start()]
            )
            if (count or own or row in (rows[0], rows[-1])) and not cited:
                return PageNumber(number, int(count) if count else None, True)
    for entry in (*rows[-1], *rows[0]):
        if (bare := _BARE_PAGE_NUMBER.fullmatch(entry.text)) and int(bare[1]):
            return PageNumber(int(bare[1]), int(bare[2]) if bare[2] else None, False)
    return None

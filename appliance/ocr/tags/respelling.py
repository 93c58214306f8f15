"""Hold each reading against the tags of its ink, and respell it where the two differ."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from appliance.geometry.boxes import centred_in
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading
from appliance.models.line_tagger import BLURRED, LineTags, Tag
from appliance.models.reader import Reader
from appliance.ocr.lone_marks import LIKE_AN_ARROW
from appliance.ocr.tags import struck_words
from appliance.ocr.tags.fractions import read_fraction
from appliance.ocr.tags.tagging import is_stroke
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt
from appliance.text.numbers import has_digit
from appliance.text.raised import spell_lowered, spell_raised
from appliance.text.script import UNREAD

Span = tuple[float, float]  # in fractions of the line's length

# How sure the tagger must be, at some step of a run, to change a reading or to fault it.
SURE_TO_SHIFT, SURE_TO_CHANGE, SURE_TO_FAULT = 0.7, 0.9, 0.97
# Against a reader that is this sure of its letters, a script is not called foreign.
SURE_LETTERS = 0.93
# In line heights: how far outside a run the reader may place a character of it: as a rule,
# now and then, and at most.
SLACK, DOUBTFUL_SLACK, MOST_SLACK = 0.06, 0.2, 0.3
HINT = 0.22  # a tag's chance that counts only beside other evidence
LOST, SURE_ACCENT = 0.72, 0.5  # the reader's confidence: in a word, and in a letter with an accent
DOT = 0.17  # line heights: the size of a dot below a letter, and its distance
TWO_MARKS = 0.56  # of a small letter's height; one accent rises about half of it
LEAST_FOREIGN = 1.4  # line heights; one or two odd letters are symbols
TOUCHING = 0.7  # line heights between the centres of a base and of what is raised beside it
_BARRED = {"W": "₩", "w": "₩", "N": "₦", "P": "₱", "Y": "¥"}
_ARROWS = {Tag.UP_ARROW: "↑", Tag.DOWN_ARROW: "↓"}
_SHIFTS = {Tag.RAISED: spell_raised, Tag.LOWERED: spell_lowered}
_SMALL = re.compile(r"[-−–+]?[0-9A-Za-z]+(?:[-−–+.,][0-9a-z]+)*")
_LOOKALIKES = str.maketrans("oOlIi", "00111")
_STROKED = str.maketrans("øØθłŁđĐðħŧɨ", "oOolLdDohti")
_HYPHEN = re.compile("(?<=[A-Za-z])-(?=[A-Za-z])")  # never a minus sign, nor in a date
_SMALL_MINUS = re.compile(r"\S-$")  # too thin to be tagged
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_MORE_FIGURES = re.compile(r"[.,]\d")
_TWO_DECIMALS = re.compile(r"\d[.,]\d\d$")
_LONG_WORD = re.compile(r"[A-Za-zÀ-ɏ]{6,}")
_LAST_FIGURE = re.compile(r"o\b|(?<=\S\S)\d\b")  # a small zero, or a digit that was placed late
_OF_VIETNAMESE = re.compile("[âêôăơưđĐ]")
# What the reader does not give for such a vowel: consonants alone, or another language's accent.
_NEVER_VIETNAMESE = re.compile("^[b-df-hj-np-tv-xz]+$|[çñäëïöüćčňřśšźżž]")
_PER_MILLE = re.compile(r"(?<=\d)%[o0](?!\w)")


def respell(
    reader: Reader, image: PageImage, polygon: LinePolygon, reading: Reading, tags: LineTags
) -> Reading:
    line = _TaggedLine(reading, polygon.height / polygon.length)
    for tag, spell in _SHIFTS.items():
        for run in tags.runs(tag, SURE_TO_SHIFT):
            line.shift(run, spell, partial(_read_small, reader, image, polygon, run, tag))
    for run in tags.runs(Tag.STRUCK, SURE_TO_FAULT):
        if is_stroke(image, polygon, run, tags):
            reread = partial(struck_words.reread_struck, reader, image.pixels, polygon, run)
            line.lift_stroke(run, reread)
    for run in tags.runs(Tag.FRACTION, SURE_TO_CHANGE):
        line.put_fraction(run, read_fraction(reader, image.pixels, polygon, run))
    for tag, arrow in _ARROWS.items():
        for run in tags.runs(tag, SURE_TO_CHANGE):
            line.put_arrow(run, arrow, float(tags.between(*run)[:, tag].max()))
    for run in tags.runs(Tag.BARRED, SURE_TO_CHANGE):
        line.put_currency(run, float(tags.between(*run)[:, Tag.BARRED].max()))
    for run in tags.runs(Tag.FOREIGN, SURE_TO_FAULT):
        line.check_script(run)
    if tags.peaks[Tag.FOREIGN] > SURE_TO_SHIFT:
        line.check_garbled_words(tags)
    for run in tags.runs(Tag.ACCENT, SURE_TO_FAULT):
        chance = tags.between(*run)[:, Tag.VIETNAMESE].max()
        if polygon.height < BLURRED and chance < SURE_TO_FAULT:
            chance = 0
        stacked = chance > SURE_TO_FAULT or (chance > HINT and _has_two_marks(image, polygon, run))
        line.check_accent(run, bool(stacked), SURE_LETTERS if chance > HINT else SURE_ACCENT)
    if tags.peaks[Tag.ACCENT] > HINT and _OF_VIETNAMESE.search(line.reading.text):
        line.check_dots_below(image, polygon)
    for found in reversed(list(_PER_MILLE.finditer(line.reading.text))):
        line.rewrite(slice(*found.span()), "‰")
    return line.reading


def _read_small(reader: Reader, image: PageImage, polygon: LinePolygon, run: Span, tag: Tag) -> str:
    margin = 0.04 * polygon.height / polygon.length
    top, bottom = polygon.part(run[0] - margin, run[1] + margin).points.swapaxes(0, 1)
    shares = (-0.1, 0.7) if tag == Tag.RAISED else (0.3, 1.1)
    piece = LinePolygon(np.stack([top + share * (bottom - top) for share in shares], axis=1))
    return reader.read(image.pixels, [piece])[0].text.replace(" ", "")


def _has_two_marks(image: PageImage, polygon: LinePolygon, run: Span) -> bool:
    """Whether the marks over a letter rise as high as those of ễ, which the reader takes for ê."""
    pieces = image.ink.components[
        centred_in(image.ink.components, polygon.part(*run).widened(0.1).box)
    ]
    if len(pieces) < 2:
        return False
    _, top, _, bottom = pieces[(pieces[:, 2:] - pieces[:, :2]).prod(axis=1).argmax()]
    return bool(top - pieces[:, 1].min() > TWO_MARKS * (bottom - top))


def _plain(text: str) -> str:
    """What the reader has itself spelt as small, on the line again, character for character."""
    return "".join(unicodedata.normalize("NFKC", one)[0] for one in text).replace("−", "-")


def _is_index(text: str, place: slice) -> bool:
    """Small letters belong to a symbol. Within a word, or as in 47th, they stay on the line."""
    before, after = text[: place.start], text[place.stop : place.stop + 1]
    return not (after.isalpha() or re.search(r"[a-z]{2}$|\d[snrt]$", before))


@dataclass
class _TaggedLine:
    reading: Reading
    height: float  # as a fraction of the length

    def shift(self, run: Span, spell: Callable[[str], str], read_alone: Callable[[], str]) -> None:
        """Spell the characters of a run as raised or lowered."""
        text, centres = self.reading.text, self.reading.centres
        place, near = (self._find(run, MOST_SLACK, slack) for slack in (SLACK, DOUBTFUL_SLACK))
        own = _SMALL.search(_plain(text[place]))
        # Which digits are meant changes the number.
        inner = self._find(run, MOST_SLACK, -SLACK)
        if near != inner and has_digit(text[near]):
            alone = _SMALL.search(read_alone())
            if alone and (found := _plain(text[near]).rfind(alone[0])) >= 0:
                place, own = slice(near.start + found, near.stop), alone
            else:
                self._doubt(near)
                if text[place.start : inner.start].isdigit():
                    place = slice(inner.start, place.stop)
                    own = _SMALL.search(_plain(text[place]))
        if not own or own[0] == text or not (has_digit(own[0]) or _is_index(text, place)):
            return
        start = place.start + _plain(text[place]).index(own[0])
        end = start + len(own[0])
        if not text[end : end + 1].isalpha():  # as in carbon-¹⁴C
            start -= bool(_SMALL_MINUS.search(_plain(text[:start])))
        end += has_digit(own[0]) and bool(_LAST_FIGURE.match(text, end))
        small = _plain(text[start:end])
        small = small.translate(_LOOKALIKES) if has_digit(small) else small
        if "(" not in (spelt := spell(small)) or has_digit(small):
            if _TWO_DECIMALS.search(_plain(text[:end])) and end == start + 1:
                self._doubt(slice(start, end), Doubt.SMALL_DECIMAL)
            self.rewrite(slice(start, end), spelt)
            parted = start > 1 and text[start - 1] == " " and not text[end : end + 1].isalpha()
            if parted and centres[start] - centres[start - 2] < TOUCHING * self.height:
                self.rewrite(slice(start - 1, start), "")

    def lift_stroke(self, run: Span, reread: Callable[[Reading], Reading]) -> None:
        """The reader takes a struck o for ø, and a struck space for a hyphen or for nothing."""
        place = self._find(run, 0, struck_words.MARGIN)
        self.rewrite(place, _HYPHEN.sub(" ", self.reading.text[place].translate(_STROKED)))
        self._splice(place, [reread(self.reading[place])])

    def put_fraction(self, run: Span, fraction: Reading | None) -> None:
        place = self._find(run, MOST_SLACK)
        if _MORE_FIGURES.match(self.reading.text, place.stop):  # as the 4 of 784.16
            return
        if fraction:
            place = self._spare_whole_number(place, run, fraction.text)
            # The reader may place the last digit late. Any other digit there is in doubt.
            after = self.reading.text[place.stop : place.stop + 1]
            if after.isdecimal() and _plain(fraction.text).endswith(after):
                place = slice(place.start, place.stop + 1)
            elif after.isdecimal():
                self._doubt(slice(place.stop, place.stop + 1))
            self._put(place, run, fraction.text, fraction.confidence)
        elif has_digit(self.reading.text[place]):
            self._doubt(place)

    def put_arrow(self, run: Span, arrow: str, chance: float) -> None:
        place = self._find(run, MOST_SLACK)
        own, text = self.reading[place], self.reading.text
        alone = not (text[: place.start][-1:] + text[place.stop :][:1]).strip()
        unsure = own.confidence < (chance if own.text == text else SURE_TO_CHANGE)
        if alone and unsure and LIKE_AN_ARROW.fullmatch(own.text):
            self._put(place, run, arrow, chance)

    def put_currency(self, run: Span, chance: float) -> None:
        """A barred letter in front of a number is a currency, whether or not we can name it."""
        place = self._find(run, MOST_SLACK)
        if self.reading.text[place].isdigit():  # the sign was skipped, or taken for a digit
            place = self._find(run, 0)
        text = self.reading.text
        own, before, after = text[place], text[: place.start], text[place.stop :].lstrip()
        is_sign = (unicodedata.category(one) == "Sc" for one in before.rstrip()[-1:] + own)
        if not after[:1].isdigit() or any(is_sign):
            return
        if own in _BARRED:
            self._put(place, run, _BARRED[own], chance)
        elif chance > SURE_TO_FAULT and own.isdigit():
            self._doubt(place)
        elif chance > SURE_TO_FAULT and self.reading[place].confidence < SURE_LETTERS:
            self._put(place, run, UNREAD, 0)

    def check_script(self, run: Span) -> None:
        """A reader for the script reads it surely. Ours skips it, or gives lookalikes."""
        place, length = self._find(run, 0), (run[1] - run[0]) / self.height
        own = self.reading[place]
        accounted = own.confidence > SURE_LETTERS and len(own.text.strip()) >= 0.7 * length
        if length >= LEAST_FOREIGN and not accounted:
            self._put(place, run, UNREAD, 0)

    def check_garbled_words(self, tags: LineTags) -> None:
        """Where the reader is lost throughout a word, a hint of another script is enough."""
        for word in reversed(list(_LONG_WORD.finditer(self.reading.text))):
            own = self.reading[word.start() : word.end()]
            run = own.centres[0], own.centres[-1]
            if own.confidence < LOST and tags.between(*run)[:, Tag.FOREIGN].mean() > HINT:
                self._put(slice(*word.span()), run, UNREAD, 0)

    def check_dots_below(self, image: PageImage, polygon: LinePolygon) -> None:
        """In a line with accents, a letter with a dot below it, as in Thị, must be in the text."""
        pieces = image.ink.components[centred_in(image.ink.components, polygon.widened(0.1).box)]
        sizes = (pieces[:, 2:] - pieces[:, :2]) / polygon.height
        letters = pieces[sizes[:, 1] > 0.3]
        for x0, y0, x1, y1 in pieces[sizes.max(axis=1, initial=0) < DOT].tolist():
            over = letters[(letters[:, 0] < (x0 + x1) / 2) & ((x0 + x1) / 2 < letters[:, 2])]
            gaps = (y0 - over[:, 3]) / polygon.height
            square = 0.6 < (x1 - x0) / (y1 - y0) < 1.6
            if square and y0 > polygon.box[3] - 0.3 * polygon.height:
                for letter in over[(gaps >= 0) & (gaps < DOT)][:1]:
                    start, end = (letter[::2] - polygon.box[0]) / polygon.length
                    self.check_accent((start, end), True, SURE_LETTERS)

    def check_accent(self, run: Span, vietnamese: bool, sure_accent: float) -> None:
        """The reader drops a letter that it lacks, or only the marks on it."""
        place = self._find(run, 0)
        text = self.reading.text
        near = text[max(0, place.start - 2) : place.stop + 1]
        if not re.search("[A-Za-zÀ-ɏ]", near) or re.search(rf"[\d(]|{UNREAD}", near):
            return
        own, chances = text[place].strip(), self.reading.probabilities[place]
        accented = [found.start() for found in re.finditer("[À-ɏ]", text[place])]
        least = chances[accented].min() if accented else chances.min() if own else 0
        if _NEVER_VIETNAMESE.search(own.lower()):
            vietnamese, sure_accent = False, LOST
        sure = least > (sure_accent if accented else SURE_LETTERS)
        if not re.search("[\u1ea0-\u1ef9]", own) and (vietnamese or not sure):
            self._put(place, run, UNREAD, 0)

    def rewrite(self, place: slice, text: str) -> None:
        """Other characters for those at a place, with their certainty and their doubts."""
        old = self.reading[place]
        picks = np.linspace(0, len(old.text) - 1, len(text)).round().astype(int).tolist()
        new = [replace(old[n : n + 1], text=one) for n, one in zip(picks, text, strict=True)]
        self._splice(place, new)

    def _spare_whole_number(self, place: slice, run: Span, fraction: str) -> slice:
        """The reader may place the 7 of 7¼ late, but then it has spelt the numerator after it."""
        first, rest = self.reading.text[place][:1], self.reading.text[place][1:]
        if (
            first.isdecimal()
            and self.reading.centres[place.start] < run[0] + MOST_SLACK * self.height
        ):
            numerator = unicodedata.normalize("NFKC", fraction).partition("⁄")[0]
            if _VULGAR_FRACTION.match(rest) or _plain(rest).startswith(numerator):
                return slice(place.start + 1, place.stop)
        return place

    def _put(self, place: slice, run: Span, text: str, chance: float) -> None:
        if text == UNREAD and run[1] - run[0] > self.height:  # so that its word has the run's box
            text *= 2
        half = (run[1] - run[0]) / 2
        inset = min(0.25 * self.height, half) if len(text) > 1 else half
        centres = np.linspace(run[0] + inset, run[1] - inset, len(text)).tolist()
        self._splice(place, [Reading.of(*one, chance) for one in zip(text, centres, strict=True)])

    def _doubt(self, place: slice, doubt: Doubt = Doubt.PASSES_DISAGREE) -> None:
        doubts = self.reading.doubts.copy()
        doubts[place] |= doubt
        self.reading = replace(self.reading, doubts=doubts)

    def _splice(self, place: slice, new: list[Reading]) -> None:
        self.reading = Reading.join([self.reading[: place.start], *new, self.reading[place.stop :]])

    def _find(self, run: Span, reach: float, slack: float = SLACK) -> slice:
        """The characters of a run, else the nearest within reach, else where they would be."""
        centres, printed = self.reading.centres, [one != " " for one in self.reading.text]
        outside = np.maximum(run[0] - centres, centres - run[1]) / self.height
        outside = np.where(printed, outside, np.inf)
        own = np.flatnonzero(outside <= max(slack, min(outside.min(initial=np.inf), reach)))
        if len(own):
            return slice(int(own[0]), int(own[-1]) + 1)
        place = int(np.searchsorted(centres, sum(run) / 2))
        return slice(place, place)

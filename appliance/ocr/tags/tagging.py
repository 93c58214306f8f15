"""Run the line tagger on a page's polygons, and give each word the style that it sees."""

import re

import cv2
import numpy as np
from msgspec.structs import replace

from appliance.document import Line, Word
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.line_tagger import BLURRED, LineTags, Tag, cut_strip, tag_strips
from appliance.pixels import Pixels, to_grey
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt, raise_doubt
from appliance.text.numbers import has_digit

# Pixels. A line that is lower in the reduced page is cut from the page itself, which is slower.
LEAST_REDUCED_HEIGHT = 24
# Mean chances over a word. A struck word leaves the text, so that needs more than a style does.
LIKELY, SURE_STRUCK = 0.5, 0.65
SURE_BOLD, SURE_ITALIC = 0.6, 0.7
SURE_SHORT_STYLE = 0.8  # one or two characters show little of a style
# The median chance of bold: of an ordinary regular face, and of lines that are bold themselves.
USUAL_BOLD, MOSTLY_BOLD = 0.016, 0.25
MOST_GAIN = 7  # of its odds
SURE_STROKE = 0.95  # at some step of it
LEAST_STROKE = 0.7  # line heights: two letters
SHORT_STROKE, SURE_SHORT_STROKE = 2.5, 0.97  # the bars of a few letters can line up, as in "see"
FAINTEST_STROKE, MOST_GAPS = 0.25, 0.02  # of the print's contrast, and of the stroke's length
_LETTER = re.compile(r"[^\W_一二三]")  # a row of dashes is not struck out
OVERSHOOT = 0.8  # line heights by which a pen may run past the words that it strikes
THIN = 0.3  # of the middle of a line; letters fill more
_NO_TAGS = LineTags(np.zeros((1, len(Tag)), np.float32))
_STYLES = [Tag.STRUCK, Tag.BOLD, Tag.ITALIC]


def cut_strips(image: PageImage, polygons: list[LinePolygon]) -> list[Pixels]:
    ink = image.ink
    return [
        cut_strip(ink.grey, LinePolygon(polygon.points * ink.scale))
        if polygon.height * ink.scale >= LEAST_REDUCED_HEIGHT
        else cut_strip(image.pixels, polygon)
        for polygon in polygons
    ]


def tag_lines(image: PageImage, polygons: list[LinePolygon]) -> list[LineTags]:
    """The tagger knows only upright glyphs, so a line that runs down the page gets no tags."""
    level = [x for x in polygons if abs(x.direction) < 45 and not image.orientation.vertical]
    found = dict(zip(level, _weigh_bold(tag_strips(cut_strips(image, level))), strict=True))
    return [found.get(polygon, _NO_TAGS) for polygon in polygons]


def _weigh_bold(lines: list[LineTags]) -> list[LineTags]:
    """Bold is heavier than the page's usual type: one face's regular is another's bold."""
    usual = float(np.median(np.hstack([0, *(x.chances[2:-2, Tag.BOLD] for x in lines)])))
    if usual < MOSTLY_BOLD:
        gain = np.clip((USUAL_BOLD / max(usual, 1e-6)) ** 1.5, 1 / MOST_GAIN, MOST_GAIN)
        for line in lines:
            bold = line.chances[:, Tag.BOLD]
            bold[:] = gain * bold / (1 + (gain - 1) * bold)
    return lines


def style_words(image: PageImage, polygon: LinePolygon, line: Line, tags: LineTags) -> Line:
    """The line with its struck, bold and italic words marked."""
    if tags.peaks[_STYLES].max() < LIKELY:
        return line
    left, right = polygon.points[[0, -1], :, 0].mean(axis=1).tolist()
    strokes = [
        run for run in tags.runs(Tag.STRUCK, SURE_STROKE) if is_stroke(image, polygon, run, tags)
    ]
    ruled = [run for run in strokes if _runs_on(image, polygon, run)]

    def style(word: Word) -> Word:
        start, end = ((x - left) / (right - left) for x in word.bbox[::2])
        struck, bold, italic = tags.between(start, end)[:, _STYLES].mean(axis=0).tolist()
        middle = (start + end) / 2
        if struck > LIKELY and _LETTER.search(word.text) and _covers(strokes, middle):
            if struck > SURE_STRUCK and len(line.text) > 1 and not _covers(ruled, middle):
                word = replace(word, struck=True)
            elif has_digit(word.text):
                word = raise_doubt(word, Doubt.COVERED)
        least = SURE_SHORT_STYLE * (len(word.text) <= 2)
        return replace(
            word, bold=bold > max(least, SURE_BOLD), italic=italic > max(least, SURE_ITALIC)
        )

    return replace(line, words=list(map(style, line.words)))


def _covers(runs: list[tuple[float, float]], place: float) -> bool:
    return any(start < place < end for start, end in runs)


def is_stroke(
    image: PageImage, polygon: LinePolygon, run: tuple[float, float], tags: LineTags
) -> bool:
    """Letters leave gaps between them, and a stroke through them leaves none."""
    part = polygon.part(*run).widened(-0.22)
    if part.length < LEAST_STROKE * polygon.height:
        return False
    chances = tags.between(*run)[:, Tag.STRUCK]
    sure = np.percentile(chances, 40) > SURE_SHORT_STROKE
    if not sure and (part.length < SHORT_STROKE * polygon.height or polygon.height < BLURRED):
        return False
    # The unsure ends of a run may reach over the spaces beside it.
    core = np.flatnonzero(chances >= SURE_STROKE)[[0, -1]] + [0, 1]
    if 4 * np.ptp(core) > 3 * len(chances):
        part = part.part(*core / len(chances))
    middle = to_grey(part.cut_from(image.pixels, round(part.length), max(1, round(part.height))))
    paper = cv2.mean(image.ink.paper[image.ink.within(polygon.box)])[0]
    darkest = np.abs(middle - paper).max(axis=0)[len(middle) // 4 : -len(middle) // 4]
    return bool(np.mean(darkest < FAINTEST_STROKE * darkest.max()) < MOST_GAPS)


def _runs_on(image: PageImage, polygon: LinePolygon, run: tuple[float, float]) -> bool:
    """A stroke that goes on far past the words is a form's line, on which they were printed."""
    height = polygon.height / polygon.length
    for start in (run[0] - OVERSHOOT * height - height, run[1] + OVERSHOOT * height):
        beyond = polygon.part(start, start + height).widened(-0.2).box
        ink = image.ink.mask[image.ink.within(beyond)]
        if ink.size and ink.any(axis=0).all() and ink.mean() < THIN * 255:
            return True
    return False

"""Cut a page's glyphs into fragments: words, or the parts of a word that are set differently."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.geometry.boxes import window
from appliance.geometry.frame import map_boxes
from appliance.intake.pdf.contents import PageContents, Span
from appliance.intake.pdf.text.glyphs import ASCENT, DESCENT, Glyphs
from appliance.intake.pdf.text.overpaint import CONTRAST, shade_of, shows
from appliance.pixels import Pixels
from appliance.text.script import is_wide

# In font sizes.
WIDE_GAP = 1.0  # wider than a justified space, and narrower than most gutters
SPACE = 0.15
_LEAST_SPACE = 0.03  # a space that takes less room is not seen
_STEP_BACK, _STEP_UP = 0.45, 0.1  # more than kerning, and than an uneven baseline
_RAISED_INK, _LOWERED_INK = 0.22, 0.5  # the foot of a font's own superscript; a subscript's height
_EVEN = 0.05  # small capitals differ by less in height, and hang less below the baseline
_FIRST_WIDE = 0x2E80
_PALE, _MOST_OWN_SHADE = 200, 0.8  # pale type is unseen in a box that is nearly all of its shade


def _letters(letters: str) -> NDArray[np.bool_]:
    return np.isin(np.arange(129), list(letters.encode()))


_SHORT, _LONG = _letters("acemnorsuvwxz"), _letters("bdfghiklpy")
_DIGITS = _letters("0123456789")
_ALPHANUMERIC = _letters("".join(filter(str.isalnum, map(chr, range(128)))))


@dataclass(slots=True)
class TextFragment:
    text: str
    span: Span
    glyphs: range
    start: float  # in points, in the upright frame
    top: float  # of its ink
    end: float
    base: float
    after_space: bool
    follows: bool  # straight on from the fragment that was drawn before it
    level: int  # 1 if raised, -1 if lowered
    box: BBox  # in pixels
    bold: bool
    italic: bool
    struck: bool
    doubtful: bool
    visible: bool


def cut_fragments(contents: PageContents, glyphs: Glyphs, grey: Pixels) -> list[TextFragment]:
    """In the order in which they were drawn."""
    if not glyphs.texts:
        return []
    rects, bases, sizes = glyphs.rects, glyphs.bases, glyphs.sizes
    spans = contents.span_numbers[glyphs.numbers]
    codes = np.array([ord(text[0]) for text in glyphs.texts])
    wide = np.zeros(len(codes), bool)
    for at in np.flatnonzero(codes >= _FIRST_WIDE):
        wide[at] = is_wide(glyphs.texts[at])
    codes[np.fromiter(map(len, glyphs.texts), int) > 1] = 128  # a letter with its accent
    codes = codes.clip(max=128)
    heads, feet = (bases - rects[:, 1]) / sizes, (bases - rects[:, 3]) / sizes
    levels = (_ALPHANUMERIC[codes] & (feet > _RAISED_INK)).astype(int)
    levels -= _DIGITS[codes] & (heads - feet < _LOWERED_INK) & (feet < -_EVEN)

    gaps = (rects[:, 0] - np.roll(rects[:, 2], 1)) / sizes
    backwards = np.array([span.backwards for span in contents.spans])[spans]
    backwards |= np.roll(backwards, 1)
    gaps[backwards] = np.maximum(gaps, (np.roll(rects[:, 0], 1) - rects[:, 2]) / sizes)[backwards]
    gaps[rects[:, 2] <= rects[:, 0]] = 0  # a combining mark, or the rest of a ligature
    nearest = np.minimum(sizes, np.roll(sizes, 1))
    follows = (gaps * sizes <= WIDE_GAP * nearest) & (gaps > -_STEP_BACK)
    follows &= abs(bases - np.roll(bases, 1)) < _STEP_UP * nearest
    follows[0] = False
    wide |= np.roll(wide, 1)
    spaced = gaps > np.where(glyphs.after_space, _LEAST_SPACE, np.where(wide, 3 * SPACE, SPACE))
    cuts = ~follows | spaced | wide
    for column in spans, levels, glyphs.struck:
        cuts |= column != np.roll(column, 1)
    starts = np.flatnonzero(cuts)

    def anywhere(flags: NDArray[np.bool_]) -> list[bool]:
        return list(np.logical_or.reduceat(flags, starts).tolist())

    inks = np.hstack(
        [np.minimum.reduceat(rects[:, :2], starts), np.maximum.reduceat(rects[:, 2:], starts)]
    )
    frames = inks.copy()
    frames[:, 1::2] = bases[starts, None] + sizes[starts, None] * [-ASCENT, DESCENT]
    limits = np.tile(grey.shape[::-1], 2)
    boxes, ink_boxes = (
        map_boxes(part, glyphs.to_scan).round().clip(0, limits).astype(int).tolist()
        for part in (frames, inks + np.array([0.2, -0.4, -0.2, 0.4]))
    )
    styles = [contents.spans[number] for number in spans[starts].tolist()]
    ranges = list(map(range, starts.tolist(), [*starts[1:].tolist(), len(codes)]))
    outlined = anywhere(np.array(contents.outlined)[glyphs.numbers])
    fragments = list(
        map(
            TextFragment,
            ["".join(glyphs.texts[own.start : own.stop]) for own in ranges],
            styles,
            ranges,
            *inks.T[:3].tolist(),
            *(column[starts].tolist() for column in (bases, spaced, follows, levels)),
            map(tuple, boxes),
            [span.bold or faked for span, faked in zip(styles, outlined, strict=True)],
            [x.italic or faked for x, faked in zip(styles, anywhere(glyphs.slanted), strict=True)],
            anywhere(glyphs.struck),
            anywhere(glyphs.doubtful),
            map(partial(_is_visible, grey), ink_boxes, styles),
        )
    )
    _raise_small_capitals(fragments, starts, codes, heads, feet)
    return fragments


def _is_visible(grey: Pixels, box: BBox, span: Span) -> bool:
    """White text on white paper does not show because a ruling line crosses it."""
    if (shade := shade_of(span.colour)) > _PALE and (patch := grey[window(box)]).size:
        return bool((abs(patch - shade) < CONTRAST / 2).mean() < _MOST_OWN_SHADE) and shows(
            grey, box
        )
    return shows(grey, box)


def _raise_small_capitals(
    fragments: list[TextFragment],
    starts: NDArray[np.intp],
    codes: NDArray[np.int64],
    heads: NDArray[np.float64],
    feet: NDArray[np.float64],
) -> None:
    """Fonts call them lower case, but a `d` or a `p` among them is as high and deep as an `a`."""
    lower = _SHORT[codes] | _LONG[codes]
    highest = np.maximum.reduceat(np.where(lower, heads, -np.inf), starts)
    lowest = np.minimum.reduceat(np.where(lower, heads, np.inf), starts)
    even = (abs(highest - lowest) < _EVEN) & (lowest > 0)
    even &= np.minimum.reduceat(np.where(lower, feet, 0), starts) > -_EVEN
    short, long = (np.logical_or.reduceat(kind[codes], starts) for kind in (_SHORT, _LONG))
    if not (sure := even & short & long).any():
        return
    heights: defaultdict[str, list[float]] = defaultdict(list)
    for number in np.flatnonzero(sure):
        heights[fragments[number].span.font].append(highest[number])
    usual = {font: np.median(found) for font, found in heights.items()}
    mixed = {fragments[number].span.font for number in np.flatnonzero(short & long & ~even)}
    beside = np.convolve(sure, np.ones(5))[2:-2] > 0
    for number in np.flatnonzero(even):  # "are" or "Hill" tells nothing by itself
        fragment = fragments[number]
        font = fragment.span.font
        alike = abs(highest[number] - usual.get(font, np.inf)) < _EVEN / 2
        if sure[number] or (alike and (beside[number] or font not in mixed)):
            fragment.text = fragment.text.upper()

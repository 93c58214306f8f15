"""The glyphs that run in one direction, measured in their own upright frame."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes, rounded
from appliance.geometry.frame import Frame, Matrix, map_boxes, map_points
from appliance.intake.pdf.contents import PageContents
from appliance.intake.pdf.text.overpaint import Flags, find_struck, is_drawn
from appliance.pixels import Pixels

ASCENT, DESCENT = 0.88, 0.22  # of the font size; fonts' own figures are often far out
_NOTHING = 0.002  # font sizes
_SLANTS = 0.1, 0.5  # of upright type that is sheared to pass for italic
_UNMAPPED = ("Co", "Cc", "Cn", "Cs")
_LIGATURE = 3  # letters at most
# Bullets as word processors take them from symbol fonts, and a soft hyphen that has ink.
_RESPELT = {"\uf0b7": "•", "\uf0a7": "▪", "\xad": "-"}
_DINGBATS = dict(zip("\uf06c\uf06e\uf071\uf076\uf0d8\uf0fc", "•▪□••✓", strict=True))
_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_DOTLESS = {"ı": "i", "ȷ": "j"}
_STRIKE = "\u0336"
_LEADER = re.compile(r"[._]{4,}")
_UNUSUAL = re.compile(r"[^ -\]_a-}]")


@dataclass
class Glyphs:
    """One row for each glyph that is no space. Lengths are in points."""

    to_scan: Matrix  # from the upright frame to pixels
    numbers: NDArray[np.intp]  # in the page's contents
    texts: list[str]
    rects: Boxes  # the advance by the ink's height
    bases: NDArray[np.float64]
    sizes: NDArray[np.float64]
    after_space: Flags
    slanted: Flags
    struck: Flags
    doubtful: Flags


def measure_glyphs(
    contents: PageContents, degrees: int, grey: Pixels, scale: float, covered: Flags, blended: Flags
) -> Glyphs:
    """A glyph with no ink, or that blends in, is a space whatever it claims to be."""
    from_points = Frame.of(grey).turned(degrees).from_scan * [1, 1, 0] + np.diag([0, 0, 1.0])
    to_scan = np.diag([scale, scale, 1]) @ np.linalg.inv(from_points)
    ways = np.array([span.degrees == degrees and span.size > 0 for span in contents.spans])
    numbers = np.flatnonzero(ways[contents.span_numbers])
    spans = contents.span_numbers[numbers]
    sizes = np.array([span.size for span in contents.spans])[spans]
    starts, bases = map_points(contents.origins[numbers], from_points).T
    rects = map_boxes(contents.rects[numbers], from_points)
    if degrees % 90:  # the box of a slanted glyph tells only its middle
        ends = rects[:, 0] + rects[:, 2] - starts
        rects = np.column_stack([starts, bases - ASCENT * sizes, ends, bases + DESCENT * sizes])
    slanted = _unshear(rects, starts, bases, sizes, spans)

    text = "".join(map(contents.text.__getitem__, numbers.tolist()))
    texts, codes = list(text), np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32)[1:]
    advances, inked = (rects[:, 2:] - rects[:, :2] > _NOTHING * sizes[:, None]).T
    space = (codes == ord(" ")) | (advances & ~inked) | blended[numbers]
    gone, struck, doubtful = np.zeros_like(space), np.zeros_like(space), covered[numbers]
    for leader in _LEADER.finditer(text):  # programs draw it whole, and then cover its ends
        space[slice(*leader.span())] |= doubtful[slice(*leader.span())]
    for found in _UNUSUAL.finditer(text):
        at, char = found.start(), found[0]
        category = unicodedata.category(char)
        if char.isspace() or space[at]:
            space[at] = True
        elif char == _STRIKE:
            gone[at] = struck[at - 1] = True
        elif category == "Cf" and not advances[at]:
            gone[at] = True
        elif char in _DINGBATS and "Wingdings" in contents.spans[spans[at]].font:
            texts[at] = _DINGBATS[char]
        elif char in _RESPELT:
            texts[at] = _RESPELT[char]
        elif char in _ACCENTS:
            gone[at] = _put_accent(texts, at, rects, bases, sizes)
        elif char == "\ufffd" or category in _UNMAPPED:
            doubtful[at] = True
    # A ligature's further letters take no room. Digits or whole words that take none are false.
    piled = ~advances & (codes < 128) & ~space & ~gone
    heaps = np.convolve(piled, np.ones(_LIGATURE))[: len(piled)] == _LIGATURE
    doubtful |= heaps | (piled & (codes >= ord("0")) & (codes <= ord("9")))

    kept = np.flatnonzero(~(space | gone))
    after_space = np.diff(np.cumsum(space)[kept], prepend=0) > 0
    glyphs = Glyphs(
        to_scan,
        numbers[kept],
        [texts[at] for at in kept.tolist()],
        *(rects[kept], bases[kept], sizes[kept]),
        *(after_space, slanted[kept], struck[kept], doubtful[kept]),
    )
    if len(kept) and contents.shapes and not degrees % 90:
        shapes = map_boxes(contents.shape_rects, from_points)
        for hit, line in find_struck(contents, shapes, glyphs.rects, glyphs.bases, glyphs.numbers):
            low, high = glyphs.rects[hit].min(axis=0), glyphs.rects[hit].max(axis=0)
            boxes = map_boxes(np.array([line, [*low[:2], *high[2:]]]), to_scan)
            glyphs.struck[hit] |= is_drawn(grey, *map(rounded, boxes))
    return glyphs


def _unshear(
    rects: Boxes,
    starts: NDArray[np.float64],
    bases: NDArray[np.float64],
    sizes: NDArray[np.float64],
    spans: NDArray[np.intp],
) -> Flags:
    """Set the boxes upright. A shear shows where a glyph dips below its baseline at all."""
    depths = rects[:, 3] - bases
    dips = np.flatnonzero(depths > 2 * _NOTHING * sizes)
    slants = (starts[dips] - rects[dips, 0]) / depths[dips]
    sheared = (slants > _SLANTS[0]) & (slants < _SLANTS[1])
    if not sheared.any():
        return np.zeros(len(rects), bool)
    # A flat-footed glyph takes the slant of the nearer one that tells, within its span.
    slant = np.interp(
        np.arange(len(rects)) + 1e6 * spans, dips + 1e6 * spans[dips], slants * sheared
    )
    slanted = np.isin(spans, spans[dips]) & (slant > slants[sheared].min() / 2)
    rects[slanted, 0] = starts[slanted]
    rects[slanted, 2] -= (slant * (bases - rects[:, 1]))[slanted]
    return np.asarray(slanted)


def _put_accent(
    texts: list[str], at: int, rects: Boxes, bases: NDArray[np.float64], sizes: NDArray[np.float64]
) -> bool:
    """Join an accent to the letter that it stands over, which is drawn just before or after it."""
    middle = (rects[at, 0] + rects[at, 2]) / 2
    for other in sorted(range(max(0, at - 3), min(len(texts), at + 4)), key=lambda n: abs(n - at)):
        letter = texts[other]
        if (
            unicodedata.category(letter[0]) in ("Ll", "Lu")
            and rects[other, 0] < middle < rects[other, 2]
            and abs(bases[other] - bases[at]) < 0.5 * sizes[other]
        ):
            texts[other] = _DOTLESS.get(letter, letter) + _ACCENTS[texts[at]]
            return True
    return False

"""The visible text of a born-digital page, as the lines that a detector would find.

Whatever is in doubt is left out, and its ink is then reported for reading from the pixels.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple, cast

import numpy as np

from appliance.document import Block, Line
from appliance.geometry.boxes import Boxes, boxes_of, centred_in, overlapping, rounded
from appliance.geometry.frame import corners_of, map_boxes, map_points
from appliance.intake.pdf.artwork import find_artwork
from appliance.intake.pdf.contents import PageContents
from appliance.intake.pdf.text.fragments import TextFragment, cut_fragments
from appliance.intake.pdf.text.glyphs import ASCENT, DESCENT, Glyphs, measure_glyphs
from appliance.intake.pdf.text.lines import BaselineRun, form_lines
from appliance.intake.pdf.text.overpaint import find_backdrops, find_hidden, is_white, shade_of
from appliance.intake.pdf.text.spelling import spell_line
from appliance.intake.scan import Scan, Specimen, Watermark
from appliance.options import Turn
from appliance.pixels import to_grey

_SMALL_PRINT_PERCENTILE = 10
_MOST_DIRECTIONS = 8  # more are the letters of a seal, each at its own angle
_LEAST_SLANT = 10  # degrees; a watermark is not merely askew
_PALE = 110  # grey level
_LARGE = 2.5  # times the usual size of type
_EM = 1000  # units in which a glyph is measured, as finely as fonts are drawn


class _Placed(NamedTuple):
    line: Line
    run: BaselineRun
    glyphs: Glyphs
    degrees: int


def small_print_size(contents: PageContents) -> float:
    """In points; 0 if the page has no text."""
    sizes = np.array([span.size for span in contents.spans])[contents.span_numbers]
    return float(np.percentile(sizes, _SMALL_PRINT_PERCENTILE)) if len(sizes) else 0.0


def place_text(contents: PageContents, scan: Scan) -> None:
    """Fill in the scan's own text."""
    if not (contents.text.strip() and scan.size_points):
        return
    grey, scale = to_grey(scan.pixels), max(scan.size) / max(scan.size_points)
    covered, blended = find_hidden(contents, grey, scale)
    scan.hides_text |= bool(covered.any() or blended.any() or contents.has_sizeless_text)
    weights: Counter[int] = Counter()
    for span, count in zip(contents.spans, np.bincount(contents.span_numbers), strict=False):
        if span.degrees is not None:
            weights[span.degrees] += count
    placed, directions = [], dict(weights.most_common(_MOST_DIRECTIONS))
    # Nothing looks at the other directions, so white type there counts as hidden.
    scan.hides_text |= any(
        x.degrees not in directions and is_white(x.colour) for x in contents.spans
    )
    for degrees in directions:
        glyphs = measure_glyphs(contents, degrees, grey, scale, covered, blended)
        fragments = cut_fragments(contents, glyphs, grey)
        scan.hides_text |= not all(fragment.visible for fragment in fragments)
        for fragment in _find_white_on_paper(contents, fragments, scale):
            fragment.doubtful = scan.hides_text = True
        for run in form_lines(fragments):
            if not any(one.doubtful for one in run.fragments) and (line := spell_line(run)):
                placed.append(_Placed(line, run, glyphs, degrees))
    level = [one for one in placed if not one.degrees % 90]
    if not level:
        return
    marks = _watermarks(placed, level)
    level = [one for one in level if not any(one is mark for mark in marks)]
    turn = cast(Turn, next(degrees for degrees, _ in weights.most_common() if not degrees % 90))
    scan.embedded_lines, scan.embedded_turn = [one.line for one in level], turn
    scan.line_fonts = [{part.span.font for part in one.run.fragments} for one in level]
    for _, alike in groupby(level, key=lambda one: one.degrees):
        scan.specimens += _specimens(contents, list(alike), marks)
    scan.artwork = (scale * find_artwork(contents)).clip(0, scan.size * 2)
    scan.watermarks = list(map(_watermark, marks))
    pictures = scale * np.reshape([picture.rect for picture in contents.pictures], (-1, 4))
    scan.picture_boxes = list(map(rounded, pictures.clip(0, scan.size * 2)))


def _find_white_on_paper(
    contents: PageContents, fragments: list[TextFragment], scale: float
) -> list[TextFragment]:
    """White type that only seems to show, because other print runs through its box."""
    white = [one for one in fragments if one.visible and is_white(one.span.colour)]
    if not white:
        return []
    backdrops = scale * find_backdrops(contents)
    middles = np.reshape([one.box for one in white], (-1, 2, 2)).mean(axis=1)
    return [
        one
        for one, middle in zip(white, np.tile(middles, 2), strict=True)
        if not overlapping(backdrops, middle).any()
    ]


def _watermarks(placed: list[_Placed], level: list[_Placed]) -> list[_Placed]:
    """Slanted or large and pale lines that lie across others, and their repeats."""
    usual = np.median([one.run.size for one in level for _ in one.line.words])
    boxes = boxes_of([one.line for one in level if one.run.size < _LARGE * usual])

    def stands_out(one: _Placed) -> bool:
        if abs((one.degrees + 45) % 90 - 45) >= _LEAST_SLANT:
            return len(one.line.text) > 2
        return bool(one.run.size > _LARGE * usual and _shade(one.run.fragments[0]) > _PALE)

    odd = [one for one in placed if stands_out(one)]
    crossing = {
        (one.degrees, one.run.fragments[0].span.colour)
        for one in odd
        if (overlapping if one.degrees % 90 else centred_in)(boxes, one.line.bbox).any()
    }
    return [one for one in odd if (one.degrees, one.run.fragments[0].span.colour) in crossing]


def _shade(fragment: TextFragment) -> float:
    """On white paper."""
    return 255 - (255 - shade_of(fragment.span.colour)) * fragment.span.opacity


def _band(placed: _Placed) -> Boxes:
    """What a line's ink may reach, in its upright frame."""
    run = placed.run
    reach = run.size * np.array([-DESCENT, -ASCENT, DESCENT, DESCENT])
    return np.asarray(reach + np.array([run.start, run.base, run.end, run.base]))


def _watermark(mark: _Placed) -> Watermark:
    outline = map_points(corners_of(_band(mark)), mark.glyphs.to_scan)[0]
    comment = Block("comment", mark.line.bbox, mark.line.text, 1.0)
    return Watermark(comment, outline, _shade(mark.run.fragments[0]))


def _specimens(
    contents: PageContents, lines: list[_Placed], marks: list[_Placed]
) -> Iterator[Specimen]:
    """One of each glyph in lines of one direction: the commonest first, and clear of watermarks."""
    glyphs, turn = lines[0].glyphs, cast(Turn, lines[0].degrees)
    parts = [x for line in lines for x in line.run.fragments if x.visible and not x.struck]
    shown = np.fromiter(chain.from_iterable(part.glyphs for part in parts), int)
    crossed = np.zeros(len(shown), bool)
    for mark in marks:
        step = np.linalg.inv(mark.glyphs.to_scan) @ glyphs.to_scan
        crossed |= overlapping(map_boxes(glyphs.rects[shown], step), _band(mark))
    shown = np.concatenate([shown[crossed], shown[~crossed]])
    rects, bases, numbers = glyphs.rects[shown], glyphs.bases[shown], glyphs.numbers[shown]
    measures = np.array([rects[:, 2] - rects[:, 0], bases - rects[:, 1], bases - rects[:, 3]])
    fonts = np.array([span.font for span in contents.spans], object)
    keys = list(
        zip(
            fonts[contents.span_numbers[numbers]].tolist(),
            map(glyphs.texts.__getitem__, shown.tolist()),
            map(contents.glyph_ids.__getitem__, numbers.tolist()),
            *np.rint(_EM * measures / glyphs.sizes[shown]).astype(int).tolist(),
            strict=True,
        )
    )
    last = dict(zip(keys, range(len(keys)), strict=True))
    common = [key for key, _ in Counter(keys).most_common()]
    boxes = map_boxes(rects[[last[key] for key in common]], glyphs.to_scan).tolist()
    specimens = (
        Specimen._make((*key, rounded(box), turn)) for key, box in zip(common, boxes, strict=True)
    )
    return (one for one in specimens if one.advance > 0)

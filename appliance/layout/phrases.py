"""Cut lines wherever two columns may have been read as one, and rejoin the pieces that were not."""

from itertools import groupby, pairwise

import numpy as np

from appliance.document import BBox, Line
from appliance.geometry.boxes import Boxes, boxes_of, height_of, runs_in
from appliance.imaging.ruling_lines import RulingLines
from appliance.preprocess.page_image import PageImage
from appliance.text.spacing import make_line, spaced_words, split_line

# In line heights. A gutter must run on above or below, unless it is a gutter's width wider still.
# One that is no wider than a space must also have a line that starts at its edge.
GUTTER, SPACE = 0.45, 0.25
GUTTER_LENGTH = 4
TYPEWRITER_SPACE = 0.55  # where every space is this wide, a gutter is twice as wide
FEW_SPACES = 2  # a line with more shows their width, on a page that has no long lines


class Phrases:
    def __init__(self, image: PageImage, lines: list[Line], rulings: RulingLines) -> None:
        self._wholes = sorted(lines, key=lambda line: line.bbox[1::-1])
        self._ink, self._ruled = image.ink, rulings.mask
        self._boxes = boxes_of(self._wholes)
        blanks = [self._find_blanks(line.bbox) for line in self._wholes]
        typewritten = _measure_space(self._wholes, blanks) > TYPEWRITER_SPACE
        # Vertical text stands on a grid too, in which commas leave blanks side by side.
        self._gutter = 2 * GUTTER if typewritten or image.orientation.vertical else GUTTER
        cuts = map(self._find_cuts, self._wholes, blanks)
        pieces = list(map(split_line, self._wholes, cuts))
        self.lines = [piece for own in pieces for piece in own]
        self._origins = [(n, len(own)) for n, own in enumerate(pieces) for _ in own]

    def rejoin(self, members: list[int]) -> list[Line]:
        """The lines that the phrases with these numbers make up."""
        runs = groupby(enumerate(sorted(members)), lambda at: (self._origins[at[1]], at[1] - at[0]))
        lines = []
        for ((origin, count), _), run in runs:
            pieces, whole = [self.lines[number] for _, number in run], self._wholes[origin]
            words = (word for piece in pieces for word in spaced_words(piece))
            lines.append(whole if len(pieces) == count else make_line([*words], whole.confidence))
        return lines

    def _find_blanks(self, box: BBox) -> Boxes:
        """Where each stretch without ink starts and ends. Ink shows that better than word boxes."""
        area = self._ink.within(box)
        inked = (self._ink.mask[area] & ~self._ruled[area]).max(axis=0, initial=0)
        return np.asarray(box[0] + runs_in(inked == 0) / self._ink.scale)

    def _find_cuts(self, line: Line, blanks: Boxes) -> list[int]:
        """The positions of the words that have such a gap in front of them."""
        (x0, y0, x1, y1), height = line.bbox, height_of(line.words[0].bbox)
        if len(line.words) < 2 or y1 - y0 > x1 - x0:
            return []
        least, reach = self._gutter * height, GUTTER_LENGTH * height
        starts = self._boxes[slice(*self._boxes[:, 1].searchsorted((y0 - reach, y1 + reach))), 0]
        starts = starts[(starts > x0 + reach) & (starts < x1)]

        def choose_gutters(gaps: Boxes) -> Boxes:
            widths = gaps[:, 1] - gaps[:, 0]
            aligned = (abs(gaps[:, 1:] - starts) < SPACE * height).any(axis=1)
            return np.asarray(gaps[(widths > least) | (aligned & (widths > SPACE * height))])

        spaces = np.array([(a.bbox[2], b.bbox[0]) for a, b in pairwise(line.words)])
        gaps = np.vstack([blanks, spaces])  # the reader skips a row of dots, which is no blank
        if not len(choose_gutters(gaps)):
            return []
        bands = [(x0, y0 - up, x1, y1 + reach - up) for up in (0, reach // 2, reach)]
        gutters = choose_gutters(np.vstack(list(map(self._find_blanks, bands))))
        wide = gaps[gaps[:, 1] - gaps[:, 0] > least + GUTTER * height]
        middles = np.vstack([wide, gutters]).mean(axis=1, keepdims=True)
        misses = np.maximum(spaces[:, 0] - middles, middles - spaces[:, 1])
        return sorted(set((misses.argmin(axis=1)[misses.min(axis=1) < least] + 1).tolist()))


def _measure_space(lines: list[Line], blanks: list[Boxes]) -> float:
    """In line heights, from the tightest lines, since justified ones stretch theirs."""
    counts = [line.text.count(" ") for line in lines]
    least = GUTTER_LENGTH if max(counts, default=0) > GUTTER_LENGTH else FEW_SPACES
    spaces = [
        np.sort(own[:, 1] - own[:, 0])[-count * 3 // 4] / max(1, height_of(line.words[0].bbox))
        for line, own, count in zip(lines, blanks, counts, strict=True)
        if least < count < len(own)
    ]
    return float(np.percentile(spaces, 10)) if spaces else 0.0

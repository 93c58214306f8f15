"""What the ink shows of a line beyond its characters: bullets and small capitals."""

import numpy as np
from msgspec.structs import replace

from appliance.document import Line, Word
from appliance.geometry.boxes import Boxes, centred_in, height_of, rounded, union, width_of
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt, raise_doubt
from appliance.text.spacing import rewrite_line

# In line heights: a bullet's size, and how far in front of its line it may stand.
LEAST_BULLET, MOST_BULLET, BULLET_REACH = 0.18, 0.6, 2.2
SIGN_REACH = 0.5
# In capitals and small capitals, the initial is this much taller than the letters after it.
INITIAL = 1.22


def attach_leading_marks(image: PageImage, lines: list[Line], drawn: Pixels) -> list[Line]:
    """The detector often starts a line after its bullet, and now and then after its minus sign."""
    components = image.ink.components
    centres = ((components[:, :2] + components[:, 2:]) / 2 * image.ink.scale).astype(int)
    loose = components[drawn[centres[:, 1], centres[:, 0]] > 0]
    return [_attach_leading_mark(image, line, loose) for line in lines] if len(loose) else lines


def _attach_leading_mark(image: PageImage, line: Line, loose: Boxes) -> Line:
    first, *others = line.words
    x0, y0, _, y1 = first.bbox
    height = y1 - y0
    ahead = np.array([x0 - BULLET_REACH * height, y0 + 0.3 * height, x0, y1 - 0.3 * height])
    near = loose[centred_in(loose, ahead)]
    if len(near) != 1 or len(line.text) < 2:
        return line
    mark = rounded(near[0])
    wide, high = width_of(mark) / height, height_of(mark) / height
    solid = image.ink.mask[image.ink.within(mark)].mean() > 0.65 * 255
    whole, place = union([mark, line.bbox]), (mark[0], y0, mark[2], y1)
    if solid and 1.8 * high < wide and LEAST_BULLET < wide < 0.8:
        if first.text[0].isdigit() and x0 - mark[2] < SIGN_REACH * height:
            signed = replace(first, text=f"-{first.text}", bbox=union([place, first.bbox]))
            return rewrite_line(line, [raise_doubt(signed, Doubt.SIGN_FROM_INK), *others])
    elif (
        solid
        and LEAST_BULLET < high < MOST_BULLET
        and 0.75 < wide / high < 1.3
        and len(line.text) > 3
    ):
        return Line(f"• {line.text}", whole, line.confidence, [Word("•", place, 1.0), *line.words])
    return line


def mend_small_capitals(image: PageImage, lines: list[Line]) -> list[Line]:
    """The reader gives capitals, or a jumble of cases, for a name set in small capitals."""

    def mend(word: Word) -> Word:
        letters = word.text.strip(".,;:")
        mostly_upper = sum(map(str.isupper, letters)) >= max(2, len(letters) - 2)
        if len(letters) < 3 or letters[0] in "JQ" or not letters.isalpha() or not mostly_upper:
            return word
        reach = np.array(word.bbox) - [0.25 * height_of(word.bbox), 0, 0, 0]
        components = image.ink.components[centred_in(image.ink.components, reach)]
        heights = (components[:, 3] - components[:, 1])[np.argsort(components[:, 0])]
        heights = heights[heights > 0.55 * heights.max(initial=0)]
        has_initial = len(heights) > 2 and heights[0] > INITIAL * np.percentile(heights[1:], 75)
        return replace(word, text=word.text.capitalize()) if has_initial else word

    return [rewrite_line(line, list(map(mend, line.words))) for line in lines]

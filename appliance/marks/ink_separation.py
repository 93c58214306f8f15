"""A colour page taken apart into its red, green, blue and black ink."""

from functools import cached_property, reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.imaging.ink import Ink, grey_percentile
from appliance.imaging.morphology import Mask, closed, dilated, opened, outlines
from appliance.imaging.skew import line_direction
from appliance.pixels import Pixels

# In grey levels between a pixel's lightest and darkest channel. JPEG and yellowed paper stay below.
LEAST_CHROMA = 40
_LEAST_BLURRED_CHROMA = 24
BLACK = 0.6  # of the paper's shade, in the channel where the ink is lightest
_PAPER_WINDOW = 15
_LEAST_LINE = 8  # letter heights of level print, which a curve on a chart never gives
_MOST_HIDDEN = 24  # letter heights of a line that a mark may cover
_LETTER_HEIGHTS = (4, 40)  # pixels at about 100 dpi


def balance_white(pixels: Pixels) -> tuple[Pixels, NDArray[np.float64]]:
    """The picture as it would be on white paper, and the colour of its own paper."""
    step = max(1, round((pixels.size / 12_000) ** 0.5))
    sample = pixels[::step, ::step].reshape(-1, 3)
    brightness = sample.sum(axis=1)
    paper = np.median(sample[brightness >= np.median(brightness)], axis=0).clip(min=1)
    levels = (np.arange(256)[:, None, None] * (255 / paper)).clip(max=255).astype(np.uint8)
    return np.asarray(cv2.LUT(pixels, levels), np.uint8), paper


def _extremes(planes: list[Pixels]) -> tuple[Pixels, Pixels]:
    return reduce(np.maximum, planes), reduce(np.minimum, planes)


class Inks:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.planes = [np.asarray(plane, np.uint8) for plane in cv2.split(balance_white(pixels)[0])]
        self.lightest, self._darkest = _extremes(self.planes)
        self.coloured: Mask = (self.lightest - self._darkest > LEAST_CHROMA).view(np.uint8)
        if self.coloured.any():
            # Screens and scanners fringe black strokes with opposite colours, which blur away.
            light, dark = _extremes(
                [np.asarray(cv2.blur(p, (3, 3)), np.uint8) for p in self.planes]
            )
            self.coloured &= light - dark > _LEAST_BLURRED_CHROMA

    def of_colour(self, channel: int) -> Mask:
        """The ink that is lightest in this channel: red takes in brown, and blue violet."""
        return self.coloured & np.equal(self.planes[channel], self.lightest).view(np.uint8)

    def shade(self, area: tuple[slice, slice], ink: Mask) -> float:
        """How light the ink looks, which the green channel mostly decides."""
        return grey_percentile(self.planes[1][area][ink > 0], 75)

    def beside(self, area: tuple[slice, slice], ink: Mask) -> Mask:
        """The area's ink of other colours than this one."""
        planes = [plane[area] for plane in self.planes]
        own = max(planes, key=lambda plane: cv2.mean(plane, ink)[0])
        return self.coloured[area] & (own < self.lightest[area])

    def dullness(self, ink: Mask) -> NDArray[np.float64]:
        """For each pixel of the ink, however thin: 0 for a pure colour and 1 for grey."""
        return (255.0 - self.lightest[ink > 0]) / (255.0 - self._darkest[ink > 0])

    @cached_property
    def paper(self) -> Mask:
        return (self._darkest > BLACK * 255).view(np.uint8) & ~self.coloured

    @cached_property
    def black(self) -> Mask:
        shade = cv2.convertScaleAbs(closed(self.lightest, _PAPER_WINDOW), alpha=BLACK)
        # The dark heart of a coloured stroke can pass for black, so keep clear of colour.
        return (self.lightest < shade).view(np.uint8) & ~dilated(self.coloured, 3)

    def direction(self) -> float:
        """Of the black print, in degrees clockwise."""
        return line_direction(Ink(255 - 255 * self.black, scale=0.5)) or 0.0

    @cached_property
    def letters(self) -> NDArray[np.int64]:
        """x, y, width and height of each piece of black print."""
        pieces = np.reshape(
            [cv2.boundingRect(points) for points in outlines(self.black, holes=True)], (-1, 4)
        )
        low, high = _LETTER_HEIGHTS
        width, height = pieces[:, 2], pieces[:, 3]
        return np.asarray(pieces[(height >= low) & (height <= high) & (width < 12 * height)])

    @cached_property
    def letter_height(self) -> int:
        return round(np.percentile(self.letters[:, 3], 70)) if len(self.letters) else 0

    @cached_property
    def print_lines(self) -> Mask:
        """The bands that lines of black print occupy."""
        bands = np.zeros_like(self.black)
        for x, y, width, height in self.letters.tolist():
            bands[y : y + height, x : x + width] = 1
        height = self.letter_height
        hidden = closed(bands, _MOST_HIDDEN * height, 1) & dilated(self.coloured, 2 * height)
        return opened(closed(bands | hidden, 3 * height // 2, 1), _LEAST_LINE * height, height // 2)

"""A page's prose, shared out by its ink into passages that can be read side by side."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from appliance.document import BBox
from appliance.engines.unified.ink import LARGEST_LETTER, SMALLEST_LETTER, enclosing, touching
from appliance.geometry.boxes import Boxes, centred_in, rounded
from appliance.imaging.ink import Ink
from appliance.models.unified.speculative_decoding import DraftPassage
from appliance.text.rows import group_by_level

# Lengths are in glyph sizes. Letters reach over spaces and to the next line, but not over a gutter.
REACH = np.array([-1.2, -0.9, 1.2, 0.9])
LINE_GAP = 0.6  # between the middles of letters; within a line they lie closer
INDENT, RAGGED = 1.2, 8
SHORTEST_LINE = 10  # of ink; narrower columns are tables, which the model writes otherwise
# A passage's box costs as much as some 60 of ink, and more than 16 tokens a step gain little.
SHORTEST_PASSAGE, USUAL_PASSAGES, MOST_PASSAGES = 120, 14, 24
CHARACTERS_IN_A_LENGTH = 1.5  # spaces included


def find_passages(ink: Ink, view: BBox) -> list[DraftPassage]:
    """Boxes are those of the view. A poor division costs time and changes no result."""
    size = ink.glyph_size
    components = ink.components[centred_in(ink.components, view)]
    heights = components[:, 3] - components[:, 1]
    letters = components[(heights >= SMALLEST_LETTER * size) & (heights <= LARGEST_LETTER * size)]
    columns = [_lines(group, size) for group in touching(letters, letters + size * REACH, ink)]
    paragraphs = [paragraph for lines in columns for paragraph in _paragraphs(lines, size)]
    prose = [lines for lines in paragraphs if max(map(_length, lines)) >= SHORTEST_LINE * size]
    total = sum(_length(line) for lines in prose for line in lines)
    share = max(SHORTEST_PASSAGE * size, total / USUAL_PASSAGES)
    parts = [part for lines in prose for part in _divide(lines, share)]
    longest = sorted(range(len(parts)), key=lambda i: -_length(parts[i]))[:MOST_PASSAGES]
    return [
        DraftPassage(
            rounded(np.subtract(enclosing(parts[i]), view[:2] * 2).clip(0)),
            math.ceil(CHARACTERS_IN_A_LENGTH * _length(parts[i]) / size),
        )
        for i in sorted(longest)
    ]


def _lines(letters: Boxes, size: float) -> list[Boxes]:
    return [letters[line] for line in group_by_level(letters, LINE_GAP * size)]


def _paragraphs(lines: list[Boxes], size: float) -> list[list[Boxes]]:
    """The model finds the start of a paragraph more surely than a line within one."""
    lefts, _, rights, _ = np.array([enclosing(line) for line in lines]).T
    follows_short_line = rights[:-1] < rights[1:] - RAGGED * size
    is_indented = lefts[1:] > lefts[:-1] + INDENT * size
    starts = [0, *(1 + np.flatnonzero(follows_short_line | is_indented)), len(lines)]
    return [lines[start:end] for start, end in pairwise(starts)]


def _divide(lines: list[Boxes], share: float) -> Iterator[Boxes]:
    lengths = np.array([_length(line) for line in lines])
    count = max(1, round(lengths.sum() / share))
    owners = (count * (lengths.cumsum() - lengths / 2) / lengths.sum()).astype(int)
    for owner in np.unique(owners):
        yield np.concatenate([lines[line] for line in np.flatnonzero(owners == owner)])


def _length(letters: Boxes) -> float:
    return float((letters[:, 2] - letters[:, 0]).sum())

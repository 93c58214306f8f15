"""Where the spaces are among a line's words, and making lines of words."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from appliance.document import Line, Word

SpacedWord = tuple[Word, str]  # a word and the space after it, of which Chinese has none


def spaced_words(line: Line) -> Iterator[SpacedWord]:
    position = 0
    for word in line.words:
        start = line.text.find(word.text, position)
        if start >= 0:
            position = start + len(word.text)
        yield word, "" if start >= 0 and line.text[position : position + 1].strip() else " "


def spell(words: Iterable[SpacedWord]) -> str:
    return "".join(word.text + space for word, space in words).strip()


def make_line(spaced: list[SpacedWord], confidence: float) -> Line:
    words = [word for word, _ in spaced]
    x0, y0, x1, y1 = zip(*(word.bbox for word in words), strict=True)  # a client has no NumPy
    return Line(spell(spaced), (min(x0), min(y0), max(x1), max(y1)), confidence, words)


def rewrite_line(line: Line, words: list[Word]) -> Line:
    """The line with another word in the place of each of its own."""
    if words == line.words:
        return line
    spaces = (space for _, space in spaced_words(line))
    return make_line(list(zip(words, spaces, strict=True)), line.confidence)


def split_line(line: Line, before: list[int]) -> list[Line]:
    """Cut a line in front of the words at the given positions."""
    if not before:
        return [line]
    spaced, cuts = list(spaced_words(line)), [0, *before, len(line.words)]
    return [make_line(spaced[start:end], line.confidence) for start, end in pairwise(cuts)]

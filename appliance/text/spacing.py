"""Where the spaces are among a line's words, and cutting a line at them."""

from collections.abc import Iterator

from appliance.document import Line, Word
from appliance.geometry.boxes import union


def spaced_words(line: Line) -> Iterator[tuple[Word, str]]:
    """Each word and the space after it, of which Chinese has none."""
    position = 0
    for word in line.words:
        start = line.text.find(word.text, position)
        if start >= 0:
            position = start + len(word.text)
        yield word, "" if start >= 0 and line.text[position : position + 1].strip() else " "


def split_line(line: Line, before: list[int]) -> list[Line]:
    """Cut a line in front of the words at the given positions."""
    if not before:
        return [line]
    texts = [word.text + space for word, space in spaced_words(line)]
    return [
        Line(
            "".join(texts[start:end]).strip(),
            union(word.bbox for word in line.words[start:end]),
            line.confidence,
            line.words[start:end],
        )
        for start, end in zip([0, *before], [*before, len(line.words)], strict=True)
    ]

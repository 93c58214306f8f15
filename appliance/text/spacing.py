"""Where the spaces are among a line's words."""

from collections.abc import Iterator

from appliance.document import Line, Word


def spaced_words(line: Line) -> Iterator[tuple[Word, str]]:
    """Each word and the space after it, of which Chinese has none."""
    position = 0
    for word in line.words:
        start = line.text.find(word.text, position)
        if start >= 0:
            position = start + len(word.text)
        yield word, "" if start >= 0 and line.text[position : position + 1].strip() else " "

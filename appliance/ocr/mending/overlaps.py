"""Where the detector parts a row, both polygons may hold the character at the cut."""

from bisect import bisect_left, bisect_right

from appliance.document import Line, Word
from appliance.geometry.boxes import height_of, shared_height
from appliance.text.spacing import make_line, spaced_words

SAME_ROW = 0.6  # of the taller word; a raised footnote mark shares less
# Half a character is often taken for another, but seldom as surely as this.
SURE_SCRAP = 0.9
_CHANGES_A_NUMBER = "-‐‑–—−.,()"


def drop_doubled_characters(lines: list[Line]) -> list[Line]:
    """Drop a lone character at a line's end that lies within the next line's word: SDN N BHD."""
    ends = [(line.words[side], side) for line in lines for side in (0, -1)]
    ends.sort(key=lambda end: end[0].bbox[1])
    tops, dropped = [word.bbox[1] for word, _ in ends], set[int]()
    lones = (word for word, _ in ends if len(word.text) == 1)
    for lone in sorted(lones, key=lambda word: word.confidence):
        top, reach = lone.bbox[1], height_of(lone.bbox)
        near = ends[bisect_left(tops, top - reach) : bisect_right(tops, top + reach)]
        if any(
            word is not lone and id(word) not in dropped and _repeats(lone, word, word.text[side])
            for word, side in near
        ):
            dropped.add(id(lone))

    kept = []
    for line in lines:
        spaced = [pair for pair in spaced_words(line) if id(pair[0]) not in dropped]
        if len(spaced) == len(line.words):
            kept.append(line)
        elif spaced:
            kept.append(make_line(spaced, line.confidence))
    return kept


def _repeats(lone: Word, word: Word, outermost: str) -> bool:
    middle = (lone.bbox[0] + lone.bbox[2]) / 2
    tallest = max(height_of(lone.bbox), height_of(word.bbox))
    if not word.bbox[0] < middle < word.bbox[2]:
        return False
    is_scrap = lone.confidence < min(SURE_SCRAP, word.confidence)
    return shared_height(lone.bbox, word.bbox) > SAME_ROW * tallest and (
        lone.text == outermost or (is_scrap and lone.text not in _CHANGES_A_NUMBER)
    )

"""The labels of each row. Over a narrow column, one label may be wrapped onto two."""

from appliance.fields.matching.labels import Hit, Labels
from appliance.fields.passage import Passage
from appliance.fields.rows import find_aligned_phrases


def find_row_labels(rows: list[Passage], labels: Labels) -> list[list[Hit]]:
    hits = [labels.find(row) for row in rows]
    for number in range(1, len(rows)):
        # With a value beside it, "Total" over "Tax" is two labels.
        if not any(map(str.isdigit, rows[number - 1].raw + rows[number].raw)):
            hits[number] = [_extend_upwards(rows, number, hit, labels) for hit in hits[number]]
    return hits


def _extend_upwards(rows: list[Passage], number: int, hit: Hit, labels: Labels) -> Hit:
    lower = rows[number][hit.start : hit.end]
    for other, upper in find_aligned_phrases(rows, number, lower.area, "above"):
        whole = Passage.join(" ", [upper, lower])
        close = other == number - 1 and lower.area.top - upper.area.bottom < lower.area.height
        found = labels.find(whole) if close else []
        if found and (found[0].start, found[0].end) == (0, len(whole.raw)):
            return hit._replace(keys=found[0].keys)
    return hit

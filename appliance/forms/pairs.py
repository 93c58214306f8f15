"""Each label on a page with its value: beside it, below it, on a rule, in a cell or in a comb."""

import math
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from appliance.document import Checkbox, Line, Pair, Phrase
from appliance.forms.fragments import BOXES, Fragment, cut_fragments
from appliance.forms.graph import FormGraph, build_graph, find_apart
from appliance.forms.network import WEIGHTS, Relation, Role, open_pair_network
from appliance.forms.wording import describe_text
from appliance.geometry.boxes import Boxes, height_of, share_inside, shared_height, union
from appliance.scoring import Floats, find_weights
from appliance.text.rows import line_height
from appliance.text.script import is_wide, join_lines

_LIKELY = 0.5
_JOINED = 0.25  # a phrase that is cut short does more harm than one that runs on
_JOINED_APART = 0.9  # across a border, as in a comb, or a wide gap
_SPACE = 0.8  # line heights
_MOST_WORDS = 10_000  # a page with more is a newspaper or a map
_MOST_RULINGS = 300  # the longest each way; a page with more has a picture or a chart
_LEAST_COMB = 4  # single characters in a row
_EMPTY_BOX = 1.6  # in a comb's pitch: characters so far apart have an empty box between them


def find_pairs(
    lines: list[Line], checkboxes: list[Checkbox], across: Boxes, down: Boxes
) -> list[Pair]:
    """The page's labels with their values, from the top down.

    The value of a question with checkboxes is the ticked ones' labels.
    """
    if sum(len(line.words) for line in lines) > _MOST_WORDS:
        return []
    fragments, graph = describe_page(lines, across, down)
    if graph is None:
        return []
    wording = [describe_text(fragment.text) for fragment in fragments]
    roles, relations = open_pair_network(find_weights(WEIGHTS)).predict(wording, graph)
    owners = _join_phrases(graph, roles, relations)
    phrases: dict[int, list[Fragment]] = {}
    for owner, fragment in zip(owners, fragments, strict=True):
        phrases.setdefault(owner, []).append(fragment)
    pairs = []
    matches = list(_link_pairs(owners, graph.neighbours, roles, relations))
    keys, values = ({match[side] for match in matches} for side in (1, 2))
    for number, (before, fragment) in enumerate(pairwise(fragments), 1):
        # Words that run on from a value, and ask nothing themselves, are its end.
        value, own = owners[number - 1], owners[number]
        is_loose = own not in keys and own not in values
        if value in values and is_loose and _runs_on(before, fragment, phrases[own]):
            phrases[value].append(fragment)
            owners[number] = value
    for chance, key, value in matches:
        label, entry = _read_phrase(phrases[key]), _read_value(phrases[value], checkboxes)
        if entry and all(any(map(str.isalnum, phrase.text)) for phrase in (label, entry)):
            read = math.prod(word.confidence for x in phrases[value] for word, _ in x.words)
            pairs.append(Pair(label, entry, round(chance * read, 3)))
    return sorted(pairs, key=lambda pair: (pair.key.bbox[1], pair.key.bbox[0]))


def describe_page(
    lines: list[Line], across: Boxes, down: Boxes
) -> tuple[list[Fragment], FormGraph | None]:
    lines = [line for line in lines if line.words]
    height = line_height(lines)
    across, down = (
        rulings[np.argsort((rulings[:, :2] - rulings[:, 2:]).sum(axis=1))[:_MOST_RULINGS]]
        for rulings in (across, down)
    )
    fragments = cut_fragments(lines, across, down, height)
    return fragments, build_graph(fragments, across, down, height) if len(fragments) > 1 else None


def _join_phrases(graph: FormGraph, roles: Floats, relations: Floats) -> list[int]:
    """For each fragment, the one that stands for its phrase."""
    owners, neighbours = list(range(len(roles))), graph.neighbours

    def find_owner(number: int) -> int:
        while owners[number] != number:
            owners[number] = number = owners[owners[number]]
        return number

    role = (roles[:, Role.KEY] > roles[:, Role.VALUE])[:, None]
    needed = np.where(find_apart(graph), _JOINED_APART, _JOINED)
    joined = (relations[..., Relation.SAME_PHRASE] > needed) & (role == role[neighbours, 0])
    for number, slot in np.argwhere(joined).tolist():
        owners[find_owner(number)] = find_owner(int(neighbours[number, slot]))
    return list(map(find_owner, range(len(owners))))


def _link_pairs(
    owners: list[int], neighbours: NDArray[np.intp], roles: Floats, relations: Floats
) -> Iterator[tuple[float, int, int]]:
    """The surest first. A phrase is in one pair at most."""
    links = []
    for relation, way in (Relation.ITS_VALUE, 1), (Relation.ITS_KEY, -1):
        for number, slot in np.argwhere(relations[..., relation] > _LIKELY).tolist():
            key, value = (number, int(neighbours[number, slot]))[::way]
            if roles[key].argmax() == Role.KEY and roles[value].argmax() == Role.VALUE:
                links.append((float(relations[number, slot, relation]), owners[key], owners[value]))
    taken: set[int] = set()
    for chance, key, value in sorted(links, reverse=True):
        if taken.isdisjoint((key, value)):
            taken |= {key, value}
            yield chance, key, value


def _runs_on(before: Fragment, fragment: Fragment, phrase: list[Fragment]) -> bool:
    """`phrase` is the one that the fragment was put in."""
    close = fragment.bbox[0] - before.bbox[2] < _SPACE * height_of(before.bbox)
    asks = any(one.text.endswith((*":：?？#", *BOXES)) for one in phrase)
    return before.line == fragment.line and close and not asks and not is_wide(fragment.text[0])


def _read_value(fragments: list[Fragment], checkboxes: list[Checkbox]) -> Phrase | None:
    symbols = [fragment.bbox for fragment in fragments if fragment.text in BOXES]
    if not symbols:
        return _read_phrase(fragments)
    ticked = [x for x in checkboxes if x.checked and any(share_inside(x.bbox, s) for s in symbols)]
    extent = union(fragment.bbox for fragment in fragments)
    return Phrase(", ".join(box.label for box in ticked), extent) if ticked else None


def _read_phrase(fragments: list[Fragment]) -> Phrase:
    rows: list[list[Fragment]] = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.bbox[1] + fragment.bbox[3]):
        if rows and 2 * shared_height(rows[-1][-1].bbox, fragment.bbox) > height_of(fragment.bbox):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    texts = (_spell_row(sorted(row, key=lambda fragment: fragment.bbox[0])) for row in rows)
    return Phrase(join_lines(texts), union(fragment.bbox for fragment in fragments))


def _spell_row(row: list[Fragment]) -> str:
    words = [word for fragment in row for word, _ in fragment.words]
    if len(words) >= _LEAST_COMB and all(len(w.text) == 1 and w.text.isascii() for w in words):
        steps = [sum(b.bbox[::2]) - sum(a.bbox[::2]) for a, b in pairwise(words)]
        gaps = [" " * (step > _EMPTY_BOX * median(steps)) for step in steps]
        return "".join(word.text + gap for word, gap in zip(words, [*gaps, ""], strict=True))
    text = row[0].text
    for before, fragment in pairwise(row):
        wide = is_wide(text[-1]) or is_wide(fragment.text[0])
        space = before.words[-1][1] if before.line == fragment.line else " "
        text += fragment.text if wide else space + fragment.text
    return text

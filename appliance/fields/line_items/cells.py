"""From the chosen rows to line items: their other columns, wrapped descriptions and statuses."""

import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from math import inf, prod

from appliance.document import DOUBTED_CONFIDENCE, Field
from appliance.fields.line_items.selection import ItemSelection, KeyFigure
from appliance.fields.line_items.table import Figure, Row, find_products, multiplies, read_rows
from appliance.fields.matching.qualifiers import is_suspect
from appliance.fields.passage import HAN, Passage, locate_field
from appliance.fields.profile import NUMERIC, Items, Profile, ValueType, blank_field
from appliance.fields.text import DocumentText
from appliance.fields.values.mention import Mention
from appliance.fields.values.names import tidy

UNMARKED = "nothing marks it clearly as an item"
_WRAPPED = 0.9  # line heights; a description that goes on has less space than this above it
_CLEARLY_WIDER = 0.2  # line heights by which a gap must be wider, to part two items by itself
_LEGIBLE = 0.8  # a word read less surely puts its cell in doubt
_SETTLED = 0.99  # the confidence of a cell with which a sum or a product came out


def find_items(
    text: DocumentText, profile: Profile, sums: Mapping[str, Decimal]
) -> list[dict[str, Field]]:
    """The document's line items. `sums` has the likeliest value of each numeric field."""
    if not (items := profile.items):
        return []
    rows, selection = list(read_rows(text, items)), ItemSelection(text, profile, items, sums)
    chosen = selection.choose(rows)
    numeric = items.columns[items.key].type in NUMERIC
    total = sum(Decimal(reading) for _, reading in chosen if reading and numeric)
    adds_up = total in selection.targets and all(reading for _, reading in chosen)
    failure = "the items do not add up" if selection.targets and not adds_up else None
    cells = [_read_cells(text, items, entry) for entry, _ in chosen]
    if items.description and items.description != items.key:
        _attach_wrapped_rows(rows, {entry.row for entry, _ in chosen}, items.description)
    found = []
    for (entry, reading), figures in zip(chosen, cells, strict=True):
        marked = entry.priced or bool(entry.row.heading) or (adds_up and len(chosen) > 1)
        settled = {items.key: reading} if adds_up and marked and reading else {}
        doubts = {items.key: failure if marked else UNMARKED}
        names = (*items.product, items.key) if items.product else ()
        if names and all(name in figures and figures[name].mention.readings for name in names):
            products = list(find_products(*(figures[name].mention for name in names)))
            products = [one for one in products if not settled or one[-1] == reading]
            # The slack of a rounded price would cover a misread digit.
            if len(products) == 1 and (settled or multiplies(*products[0], exactly=True)):
                settled = dict(zip(names, products[0], strict=True))
            elif not products:
                doubts |= dict.fromkeys(names, "{} times {} is not {}".format(*names))
        for name in (name for name, column in items.columns.items() if column.type == "text"):
            if (words := Passage.join(" ", entry.row.words.get(name, []))).raw:
                figures[name] = Figure(words, Mention(0, len(words.raw), (tidy(words.text),)))
        found.append({
            name: judge_cell(column.type, figures[name], settled.get(name), doubts.get(name))
            for name, column in items.columns.items()
            if name in figures
        })  # fmt: skip
    return found


def _read_cells(text: DocumentText, items: Items, entry: KeyFigure) -> dict[str, Figure]:
    """The row's figures by column. Their words are removed from its description."""
    row, figures = entry.row, {items.key: entry.figure}
    taken = set(entry.figure.passage.tokens)
    for name, column in items.columns.items():
        words = Passage.join(" ", (w for w in row.words.get(name, []) if w.tokens[0] not in taken))
        mentions = text.values.find(column.type, words.text) if column.type != "text" else []
        if mentions and name != items.key:
            figures[name] = Figure(words[mentions[0].start : mentions[0].end], mentions[0])
    if items.product and not figures.keys() >= {*items.product}:
        figures |= zip(items.product, row.find_factors(entry.figure), strict=False)
    if items.description and items.description != items.key:
        taken = {token for figure in figures.values() for token in figure.passage.tokens}
        end = entry.figure.passage.area.left if not row.heading else row.passage.area.right
        own = (word for word in row.words[items.description] if word.area.left < end)
        own = (word for word in own if word.tokens[0] not in taken and word.text not in ("x", "@"))
        row.words[items.description] = list(own)
    return figures


def _attach_wrapped_rows(rows: list[Row], chosen: set[Row], name: str) -> None:
    """Give each row of words alone to the item that it describes, above it or below."""
    places = [number for number, row in enumerate(rows) if row in chosen]
    gaps = [inf, *(_measure_gap(*pair, name) for pair in pairwise(rows)), inf]  # above each row
    wordy = [row not in chosen and _is_wordy(row, name) for row in rows] + [False]
    starts: list[int] = []
    for place in places:
        # Tills print an item's words on a row of their own, always before its figures or after.
        leading = not _has_words(rows[place], name) and (not starts or starts[0] < places[0])
        start, top = place, 0 if starts or rows[place].heading else place - leading
        while start > top and wordy[start - 1] and gaps[start] < _WRAPPED:
            start -= 1
        usual = start if leading else place
        cuts = range(start, place + 1)
        starts.append(max(cuts, key=lambda cut: gaps[cut] + _CLEARLY_WIDER * (cut == usual)))
    for place, start, following in zip(places, starts, [*starts[1:], len(rows)], strict=False):
        end = place + 1
        while end < following and wordy[end] and gaps[end] < _WRAPPED:
            end += 1
        end -= start < place == end - 1 and not _has_words(rows[place], name)  # an article's code
        rows[place].words[name] = [word for row in rows[start:end] for word in row.words[name]]


def _measure_gap(upper: Row, lower: Row, name: str) -> float:
    """In line heights, between their descriptions."""
    one, other = (row.words[name] or [row.passage] for row in (upper, lower))
    if one[0].page != other[0].page:
        return inf
    gap = min(word.area.top for word in other) - max(word.area.bottom for word in one)
    return gap / max(1, min(words[0].tokens[0].area.height for words in (one, other)))


def _is_wordy(row: Row, name: str) -> bool:
    """Figures may be a part of a description, but not the last thing in another column."""
    if not (row.words[name] and row.figures):
        return bool(row.words[name])
    described = row.figures[-1].passage.tokens[-1] in (w.tokens[-1] for w in row.words[name])
    return described if row.heading else row.figures[-1].mention.bare


def _has_words(row: Row, name: str) -> bool:
    return any(re.search(rf"[^\W\d]{{3}}|[{HAN}]", word.text) for word in row.words[name])


def judge_cell(kind: ValueType, figure: Figure, settled: str | None, doubt: str | None) -> Field:
    """A figure as a field. `settled` is the reading with which a sum or a product came out."""
    field, (passage, mention) = blank_field(kind), figure
    locate_field(field, passage)
    if not mention.readings:
        return field
    field.value = settled or mention.readings[0]
    field.currency = mention.currency if kind == "amount" else None
    confidence = prod(token.confidence for token in passage.tokens)
    if any(token.doubtful or token.confidence < _LEGIBLE for token in passage.tokens):
        doubt = "it was hard to read"
    elif kind == "amount" and (
        mention.bare or is_suspect(Mention(0, len(passage.raw), mention.readings), passage.text)
    ):
        doubt = doubt or "it is not written as an amount"
    field.reason = mention.doubt or (None if settled else doubt)
    field.status = "doubtful" if field.reason else "ok"
    if len(mention.readings) > 1 and not settled:
        field.mark_ambiguous(mention.readings)
    confidence = max(confidence, _SETTLED) if settled else confidence
    field.confidence = round(min(confidence, DOUBTED_CONFIDENCE) if field.reason else confidence, 3)
    return field

"""Prints the values that PROFILE finds on a page whose rows are the further arguments.

A `|` stands between the cells of a row.
"""

import json
import re
import sys

from appliance.document import Block, Line, Page, Word
from appliance.options import Options
from appliance.pipeline import finish_document

LETTER, HEIGHT, ROW, COLUMN = 10, 20, 40, 400


def block(text, left, top):
    def box(start, end):
        return (left + start * LETTER, top, left + end * LETTER, top + HEIGHT)

    words = [Word(word[0], box(*word.span()), 1.0) for word in re.finditer(r"\S+", text)]
    whole = box(0, len(text))
    return Block("text", whole, text, 1.0, whole, [Line(text, whole, 1.0, words)])


profile, *rows = sys.argv[1:]
blocks = [
    block(text, 50 + column * COLUMN, 50 + row * ROW)
    for row, cells in enumerate(rows)
    for column, text in enumerate(cells.split("|"))
]
size, same = (1700, 2200), [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
page = Page(0, "ok", *size, upright_size=size, transform=same, confidence=1.0, blocks=blocks)
found = finish_document([page], Options(fields=profile))
records = [found.fields, *found.line_items]
print(json.dumps([{name: f.value for name, f in r.items() if f.value} for r in records]))

"""Pages typed out as text, and their fields."""

import re

from appliance.document import Block, Line, Page, Word
from appliance.fields import extract
from appliance.geometry.boxes import union
from appliance.options import Options
from appliance.pipeline import finish_document

INVOICE = """
Northgate Timber Ltd
12 Mill Lane, Leeds LS1 5AB

INVOICE

Invoice no: INV-2041
Invoice date: 21 March 2025
Seller: Northgate Timber Ltd
Bill to: Harbour Joinery Ltd

Description        Qty    Unit price    Amount
Oak shelf            4         20.00     80.00
Steel bracket        8          2.50     20.00

                      Subtotal          100.00
                      VAT 20%            20.00
                      Total            £120.00
"""


def typed(text, index=0):
    """A page on a grid of 10 by 30 px. Blocks go column by column, the worst order for pairs."""
    blocks = []
    for row, characters in enumerate(text.strip("\n").splitlines()):
        for phrase in re.finditer(r"\S+(?: \S+)*", characters):
            words = [
                Word(word[0], (10 * word.start(), 30 * row, 10 * word.end(), 30 * row + 17), 0.99)
                for word in re.compile(r"[\u3000-\uffff]|[!-\u2fff]+").finditer(
                    characters, *phrase.span()
                )
            ]
            box = union(word.bbox for word in words)
            blocks.append(
                Block("text", box, phrase[0], 0.99, lines=[Line(phrase[0], box, 0.99, words)])
            )
    blocks.sort(key=lambda block: block.bbox)
    return Page(index, "ok", 1000, 1400, confidence=0.99, blocks=blocks)


def fields_of(text, profile="invoice", locale=None):
    return extract([typed(text)], Options(fields=profile, locale=locale))[0]


def summary_of(*texts, profile="invoice", locale=None, site=None):
    pages = [typed(text, index) for index, text in enumerate(texts)]
    return finish_document(pages, Options(fields=profile, locale=locale), site)


def sure(fields):
    return {name: field.value for name, field in fields.items() if field.status == "ok"}


def values(fields):
    return {name: field.value for name, field in fields.items() if field.value}

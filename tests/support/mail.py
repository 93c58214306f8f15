"""Typed-out documents of each kind that a mailroom sees."""

from appliance.document import Block, Page
from appliance.options import Options
from appliance.pipeline import finish_document
from tests.support.typed_pages import typed

RECEIPT = """
HARBOUR CAFE LTD
4 Quay Street
Receipt no 7702
22 March 2025 09:41
Coffee          4.50
Bagel           3.25
TOTAL           7.75
CASH           10.00
CHANGE          2.25
Thank you, come again
"""

LETTER = """
Riverside Housing Association
9 Wharf Road, York YO1 7HH

Ms Ada Okafor
4 Elm Close, Leeds LS6 2AB
                                                            3 April 2025
Dear Ms Okafor,

We are writing to let you know that the lifts will be out of service next week.
The work should take two days. Please contact us if you have any questions.

Yours sincerely,
Priya Nair
"""

STATEMENT = """
Kestrel Bank plc
Account Statement
Statement period: 15 December 2024 to 14 January 2025
Account number: 1234 5678
Opening balance     1,000.00
Closing balance     1,710.50

Date      Description                Paid out     Paid in     Balance
16 Dec    Direct debit Water Co         40.00                  960.00
20 Dec    Salary                                 1,200.00
          ATM High Street              200.00                1,960.00
03 Jan    Transfer to savings          249.50                1,710.50
"""

PASSPORT = """
UTOPIA   PASSPORT
Surname
ERIKSSON
Given names
ANNA MARIA

P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<
L898902C36UTO7408122F1204159ZE184226B<<<<<10
"""

CARD_FRONT = """
UTOPIA   IDENTITY CARD
Surname
ERIKSSON
Given names
ANNA MARIA
Date of birth    Nationality
12.08.1974       UTO
"""

CARD_BACK = """
Authority
PASSPORT OFFICE

I<UTOD231458907<<<<<<<<<<<<<<<
7408122F1204159UTO<<<<<<<<<<<6
ERIKSSON<<ANNA<MARIA<<<<<<<<<<
"""

BLANK = Page(0, "blank", 1000, 1400)


def barcode_sheet(code, text=""):
    page = typed(text)
    page.blocks.append(Block("barcode", (300, 600, 700, 700), code, 1.0, symbology="Code128"))
    return page


def stack_of(*sheets):
    """Each sheet is a text or a page."""
    for index, sheet in enumerate(sheets):
        page = typed(sheet) if isinstance(sheet, str) else sheet.__copy__()
        page.index = index
        yield page


def split(*sheets, extents=None, **options):
    return finish_document(stack_of(*sheets), Options(split=True, **options), extents=extents)

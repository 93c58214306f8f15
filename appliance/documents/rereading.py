"""A second reading of the names that a document needs, where their legibility is in doubt.

A number in doubt is put to a vote as its page is read. Words are too many for that, so only those
of a required name are, once the page shows which they are.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from appliance.document import Page
from appliance.fields.catalogue import find_profile
from appliance.fields.extraction import open_network, weigh_evidence
from appliance.fields.passage import Passage
from appliance.fields.text import DocumentText
from appliance.fields.values.names import strip_legal_form
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.reader import Reader
from appliance.ocr.recognition import FURTHER_VIEWS
from appliance.preprocess.page_image import PageImage
from appliance.scoring import log_odds, probability_of
from appliance.text.comparison import strip_marks

_FAINT = 0.5  # every view misreads such a word alike, as it does one under a seal
_SETTLED = 0.99  # a name this legible is not read again
# What a word's log-odds gain if all views agree, and if one differs. Fitted to till receipts.
_AGREED, _DISPUTED = 1.3, -1.0


def reread_names(reader: Reader, image: PageImage, page: Page, profile_name: str) -> None:
    """Read unsure names again, and revise their words' confidence but never their text."""
    words = {w.bbox: w for block in page.blocks for line in block.lines for w in line.words}
    if all(word.confidence == 1 for word in words.values()):  # a PDF's own text
        return
    for phrase in _find_unsure_phrases(page, profile_name):
        gain = _AGREED if _is_read_alike(reader, image, phrase) else _DISPUTED
        for word in filter(None, (words.get(token.bbox) for token in phrase.tokens)):
            if gain < 0 or not (word.doubtful or word.confidence < _FAINT):
                word.confidence = round(probability_of(log_odds(word.confidence) + gain), 4)


def _find_unsure_phrases(page: Page, profile_name: str) -> Iterator[Passage]:
    profile = find_profile(profile_name)
    required = profile.required_fields
    names = {n: rule for n, rule in profile.fields.items() if rule.type == "name" and n in required}
    if not names:
        return
    profile = replace(profile, fields=names, checks=[], items=None, required=[])
    text = DocumentText.read([page], profile, None)
    for choice in weigh_evidence(text, profile, open_network()).chosen.values():
        phrases = choice.sources[0].passage.split("[^\n\t]+")
        yield from (one for one in phrases if one.tokens and one.legibility < _SETTLED)


def _is_read_alike(reader: Reader, image: PageImage, phrase: Passage) -> bool:
    """A legal form is known however it is read, and marks are no part of a name."""
    left, top, right, bottom = map(round, phrase.area)
    polygon, first = LinePolygon.level((left, top, right, bottom)), strip_legal_form(phrase.text)
    letters = strip_marks(first)
    length = len(letters) if first != phrase.text else None
    for view in FURTHER_VIEWS:
        framed = image.on_scan([polygon.widened(view.margin)])
        (again,) = reader.read(image.scan, framed, view.stretch, blur=view.blur)
        if strip_marks(again.text)[:length] != letters:
            return False
    return True

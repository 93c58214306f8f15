"""A listed supplier settles the name on a document, and its bank account is checked."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from math import inf

from msgspec.structs import replace
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from appliance.document import (
    DOUBTED_CONFIDENCE,
    Field,
    Summary,
    VerdictReason,
)
from appliance.documents.suppliers.listing import Supplier
from appliance.fields.hints import Hint
from appliance.fields.matching.labels import key_of
from appliance.fields.passage import Passage, Token
from appliance.fields.profile import Profile
from appliance.fields.rows import find_aligned_phrases
from appliance.fields.text import DocumentText
from appliance.fields.values.names import LEGAL_FORM, strip_legal_form

_END_ROWS = 80  # at each end of a document, in which a name is sought
_LETTERHEAD, _MOST_LINES = 15, 3  # rows in which a name may wrap, and over how many
_LONGEST = 90  # characters of a name
_LETTERS_TO_A_SLIP = 7
_SURE, _NEARLY_SURE = 0.998, 0.9  # a word's confidence, above which it has no slip, or just one
_LISTED_ODDS = 300.0  # few of the other names on a page are listed
LISTED = "it is a listed supplier"
_PIECE = r"(?:(?! [-–] )[^:|•·;\n])+"
_NAME_ENDS = re.compile(r",|\s?[(\[]|\s\S*\d{4}|$")


def find_name_field(profile: Profile) -> str | None:
    return next(
        (name for name in ("seller", "merchant", "supplier") if name in profile.fields), None
    )


def is_read_from(field: Field, span: Passage) -> bool:
    left, top, right, bottom = field.bbox or (0, 0, 0, 0)
    boxes = (token.bbox for token in span.tokens if token.page == field.page)
    return any(
        left < (x0 + x1) / 2 < right and top < (y0 + y1) / 2 < bottom for x0, y0, x1, y1 in boxes
    )


def is_longer(field: Field, name: str | None) -> bool:
    """Whether the field goes on past the listed `name`, and so is another company's."""
    found = _shorten(field.value)
    return len(found) > len(key_of(name or "")) + len(found) // _LETTERS_TO_A_SLIP


def cut_to_row(text: DocumentText, span: Passage) -> Passage:
    """The part of a wrapped name in its first row, since a hint points into one row."""
    row = next(row for row in text.rows if span.tokens[0] in row.starts)
    return span[
        : 1 + max(at for at, token in enumerate(span.owners) if token and token in row.starts)
    ]


class SupplierIndex:
    def __init__(self, suppliers: tuple[Supplier, ...]) -> None:
        self._named: dict[str, list[Supplier]] = defaultdict(list)
        self._shortened: dict[str, list[Supplier]] = defaultdict(list)
        self._numbered: dict[str, list[Supplier]] = defaultdict(list)
        for supplier in suppliers:
            for name in (supplier.name, *supplier.aliases):
                self._named[key_of(name)].append(supplier)
                self._shortened[_shorten(name)].append(supplier)
            for number in supplier.tax_ids | supplier.ibans:
                self._numbered[number].append(supplier)
        self._keys = list(self._named)

    def suggest(self, text: DocumentText, fields: dict[str, Field], party: str) -> list[Hint]:
        """The listed names that are printed, but for those of other parties, such as the buyer."""
        others = [f for name, f in fields.items() if name != party and f.type == "name"]
        matches = [(match, span) for span in find_whole_names(text) if (match := self._match(span))]
        barred = {s for s, span in matches if any(is_read_from(other, span) for other in others)}
        named, hints = fields.get(party), list[Hint]()
        taken: set[Token] = set()
        for supplier, span in sorted(matches, key=lambda pair: -len(key_of(pair[0].name))):
            if (
                supplier not in barred
                and ((named and is_read_from(named, span)) or _heads_document(text, span))
                and not _may_go_on(text, span)
                and taken.isdisjoint(span.tokens)
            ):
                taken.update(span.tokens)
                place = cut_to_row(text, span)
                hints.append(Hint(party, LISTED, supplier.name, place, odds=_LISTED_ODDS))
        return hints

    def settle(self, summary: Summary, party: str) -> Iterator[VerdictReason]:
        """Name the supplier by its tax number or account where the print does not name it."""
        fields = summary.fields
        likely = {
            name: field for name, field in fields.items() if field.confidence > DOUBTED_CONFIDENCE
        }
        # The account may be a factor's, so it does not outweigh a likely name.
        kinds = ["seller_tax_id"] if party in likely else ["iban", "seller_tax_id"]
        numbers = [likely[name] for name in kinds if name in likely]
        # A site may list itself, and its own number may have been taken for the seller's.
        others = {_shorten(f.value) for n, f in likely.items() if n != party and f.type == "name"}
        owners = {
            supplier: number
            for number in numbers
            for supplier in self._numbered.get(number.value or "", ())
            if _shorten(supplier.name) not in others
        }
        if (named := fields.get(party)) and named.status == "ok":
            listed = self._named.get(key_of(named.value or ""), [])
            listed = [supplier for supplier in listed if supplier.name == named.value] or listed
            listed = [supplier for supplier in listed if supplier in owners] or listed
        elif len(listed := list(owners)) == 1:
            fields[party] = replace(owners[listed[0]], type="name", subtype=None, why=[])
            fields[party].confirm(listed[0].name)
        else:
            return
        tax_id = fields.get("seller_tax_id")
        if tax_id and listed and all(_is_disowned(supplier, tax_id) for supplier in listed):
            fields[party].doubt("the supplier list gives this name another tax id")
        elif len(listed) == 1:
            summary.supplier = listed[0].id or listed[0].name
        # A name that is spelt otherwise in the list must not escape this check.
        accounts = {iban for supplier in listed or owners for iban in supplier.ibans}
        iban = fields.get("iban")
        if accounts and iban and iban.status == "ok" and iban.value not in accounts:
            message = "its bank account is not one that the supplier list gives"
            yield VerdictReason("unlisted_account", message, iban.page or 0, "iban")

    def _match(self, span: Passage) -> Supplier | None:
        """Only one of the print and the list may lack the legal form."""
        key, short = key_of(span.text), _shorten(span.text)
        by_short_name = self._shortened if key == short else self._named
        found = self._named.get(key) or by_short_name.get(short)
        if not found and min(token.confidence for token in span.tokens) < _SURE:
            slips = (len(key) + len(short)) // (2 * _LETTERS_TO_A_SLIP)
            near = process.extract(key, self._keys, scorer=Levenshtein.distance, score_cutoff=slips)
            nearest = (name for name, distance, _ in near if distance == near[0][1])
            found = [
                s for name in nearest if _may_be_misread(span, name) for s in self._named[name]
            ]
        if not found or len({key_of(supplier.name) for supplier in found}) > 1:
            return None
        # Keys take look-alike letters for one, so names that share a key may still differ.
        return max(found, key=lambda one: fuzz.ratio(one.name.lower(), span.text.lower()))


index_suppliers = lru_cache(maxsize=1)(SupplierIndex)


def _shorten(name: str | None) -> str:
    return key_of(strip_legal_form(name or ""))


def _is_disowned(supplier: Supplier, tax_id: Field) -> bool:
    """A company has one VAT number in a country, but may have others abroad."""
    number = tax_id.value if tax_id.status == "ok" and tax_id.value else ""
    listed = {one for one in supplier.tax_ids if one[:2] == number[:2] and len(one) == len(number)}
    return number[:2].isalpha() and bool(listed) and number not in listed


def _heads_document(text: DocumentText, span: Passage) -> bool:
    """Further down, after a label or beside a price, it may be a bank, a carrier or a brand."""
    first = span.tokens[0]
    row = next((row for row in text.rows[:_LETTERHEAD] if first in row.starts), None)
    if row is None or row.text[: row.starts[first]].rstrip().endswith(":"):
        return False
    return all(amount.bare for amount in text.values.find("amount", row.text))


def _may_go_on(text: DocumentText, span: Passage) -> bool:
    """A name with no legal form, above a line with one, is only a start or a brand."""
    number = next(n for n, row in enumerate(text.rows) if span.tokens[-1] in row.starts)
    below = islice(find_aligned_phrases(text.rows, number, span.area, "below"), 1)
    return not LEGAL_FORM.search(span.text) and any(LEGAL_FORM.search(p.text) for _, p in below)


def _may_be_misread(span: Passage, key: str) -> bool:
    """A word too many, or one that was read surely and is not in `key`, is another company's."""
    words = span.split(r"\S+")
    keys = [key_of(word.text) for word in words]
    if any("".join(keys[:at] + keys[at + 1 :]) == key for at in range(len(keys))):
        return False
    differing = (word for word, own in zip(words, keys, strict=True) if own not in key)
    confidences = [min(token.confidence for token in word.tokens) for word in differing]
    slips = sum(1 if confidence > _NEARLY_SURE else inf for confidence in confidences) or inf
    return max(confidences, default=0) < _SURE and Levenshtein.distance("".join(keys), key) <= slips


def find_whole_names(text: DocumentText) -> Iterator[Passage]:
    """The stretches that may be a whole name: "Aeon" is not the supplier "Aeon Big"."""
    rows = text.rows[:_END_ROWS] + text.rows[_END_ROWS:][-_END_ROWS:]
    stretches = [phrase for row in rows for phrase in row.phrases if phrase.tokens]
    for first in range(min(_LETTERHEAD, len(rows))):
        stretches += (Passage.join(" ", rows[first : first + 1 + n]) for n in range(_MOST_LINES))
    stretches += [
        Passage(one.raw.replace("\n", " "), one.owners) for one in stretches if "\n" in one.raw
    ]
    seen = set()
    for piece in (piece for stretch in stretches for piece in stretch.split(_PIECE)):
        forms = [form.end() for form in LEGAL_FORM.finditer(piece.text, 0, _LONGEST)]
        ends = forms[-1:] or [end.start() for end in _NAME_ENDS.finditer(piece.text)][:2]
        for span in (piece[:end] for end in {*forms, *ends, len(piece.raw)} if 1 < end < _LONGEST):
            if span.tokens and (place := (span.tokens[0], span.raw)) not in seen:
                seen.add(place)
                yield span

"""A profile's choices and signatures, and the fields that it takes from a template's zones."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial

from msgspec.structs import replace
from rapidfuzz import fuzz

from appliance.document import Checkbox, Field, Page
from appliance.fields.checks.sums import fails_check
from appliance.fields.profile import ITEMS, Profile, Rule, SumCheck, blank_field
from appliance.fields.text import DocumentText
from appliance.geometry.boxes import share_inside, union
from appliance.text.comparison import strip_marks

_ALIKE = 85  # of 100: allows the reader one slip in a word
_SURE = 0.9  # that a question's boxes are its own
_INSIDE = 0.5  # the share of a box that lies in a question's value, if it belongs to that
_FROM_MARKS = 0.98  # the confidence of a plain tick or signature
_ANOTHERS = "the boxes may be another question's"
_UNSET = "Off"  # a PDF's word for a button that is not on
_ORDINAL = re.compile(r"\d+|\b[^\W\d]\b")  # all that tells "Class A" from "Class B"

LabelTest = Callable[[str], bool]


def read_form_fields(
    fields: dict[str, Field], pages: list[Page], text: DocumentText, profile: Profile
) -> dict[str, Field]:
    """`fields`, as found in the text, with those that a form's zones and marks give instead."""
    found, zoned = dict(fields), set()
    for name, rule in profile.fields.items():
        if entries := list(_read_zones(rule, pages, text)):
            zoned.add(name)
        elif rule.type == "choice":
            entries = list(_read_choices(rule, pages, _compile_labels(rule, text)))
        elif rule.type == "signature":
            entries = list(_read_signatures(pages, _compile_labels(rule, text)))
        else:
            continue
        found[name] = _merge_entries(rule, entries)
        if rule.optional and found[name].status == "missing":
            del found[name]
    for check in profile.checks:
        if zoned & {*check.names} and not any(name.startswith(ITEMS) for name in check.names):
            _check_sum(check, found)
    return {name: found[name] for name in profile.fields if name in found} | found


def _check_sum(check: SumCheck, fields: dict[str, Field]) -> None:
    terms = {name: fields[name] for name in check.names if name in fields and fields[name].value}
    values = {name: [Decimal(str(field.value))] for name, field in terms.items()}
    if fails_check(check, values):
        for field in terms.values():
            field.doubt("the amounts do not add up")


def _merge_entries(rule: Rule, entries: list[Field]) -> Field:
    """One field from the entries of several pages, which must agree."""
    filled = [entry for entry in entries if entry.status != "missing"]
    field = next(iter(filled or entries), blank_field(rule.type))
    if len(values := list(dict.fromkeys(entry.value for entry in filled if entry.value))) > 1:
        field.mark_ambiguous(values, "the document gives more than one value")
    elif field.value and not rule.admits(field.value):
        field.doubt("it does not have the field's format")
    return field


def _read_zones(rule: Rule, pages: list[Page], text: DocumentText) -> Iterator[Field]:
    """The rule's zone on each page, or a fillable PDF's value of the same name."""
    blank = blank_field(rule.type)
    for page in pages if rule.zone else ():
        if rule.zone in page.zones:
            entry = replace(page.zones[rule.zone], type=blank.type, subtype=blank.subtype)
        elif rule.zone in page.form_values:
            typed = page.form_values[rule.zone].strip()
            if rule.type == "choice":
                typed = {_UNSET: "", "Yes": "yes", "On": "yes"}.get(typed, typed)
                typed = typed or ("" if rule.options else "no")
            entry = replace(blank, page=page.index)
            if typed:
                entry = replace(
                    entry, value=typed, raw=typed, status="ok", confidence=1, reason=None
                )
        else:
            continue
        if entry.value and rule.type == "choice":
            entry.value = _find_option(rule, entry.value) or entry.value
        elif entry.value and rule.type not in ("signature", "text", "name"):
            _parse(entry, rule, text)
        yield entry


def _parse(entry: Field, rule: Rule, text: DocumentText) -> None:
    mentions = text.values.find(rule.type, entry.raw)
    if not mentions:
        entry.value = None
        entry.doubt(f"it is no {rule.type}")
        return
    first = mentions[0]
    entry.value, entry.currency = first.readings[0], first.currency
    if len(first.readings) > 1:
        entry.mark_ambiguous(first.readings)
    elif first.doubt or strip_marks(entry.raw[: first.start] + entry.raw[first.end :]):
        entry.doubt(first.doubt or "the words beside it may change its meaning")


def _read_choices(rule: Rule, pages: list[Page], is_labelled: LabelTest) -> Iterator[Field]:
    """The boxes of the question with one of the labels; or else those that `options` names."""
    for page in pages:
        boxes = [box for block in page.blocks for box in block.checkboxes]
        questions = [
            (pair, own)
            for pair in page.pairs
            if (own := [box for box in boxes if share_inside(box.bbox, pair.value.bbox) > _INSIDE])
        ]
        asked = [(pair, own) for pair, own in questions if is_labelled(pair.key.text)]
        for pair, own in asked:
            field = _choose(rule, own, page)
            if pair.confidence < _SURE:
                field.doubt(_ANOTHERS)
            yield field
        if asked:
            continue
        for box in boxes if not rule.options else ():
            if is_labelled(box.label):
                yield _make_choice("yes" if box.checked else "no", rule, [box], page)
        offered = [box for box in boxes if _find_option(rule, box.label)]
        if offered and len({_find_option(rule, box.label) for box in offered}) == len(offered):
            field = _choose(rule, offered, page)
            claimed = any(box in own for _, own in questions for box in offered)
            printed = any(is_labelled(block.text) for block in page.blocks)
            if rule.labels and (claimed or not printed):
                field.doubt(_ANOTHERS)
            yield field


def _choose(rule: Rule, boxes: list[Checkbox], page: Page) -> Field:
    labels = [box.label for box in boxes if box.checked]
    ticked = [_find_option(rule, label) or label for label in labels]
    if not ticked:
        return replace(blank_field("choice"), page=page.index, reason="no box is ticked")
    field = _make_choice(ticked[0], rule, boxes, page)
    field.raw = ", ".join(labels)
    if len(ticked) > 1:
        field.mark_ambiguous(ticked, "more than one box is ticked")
    elif rule.options and ticked[0] not in rule.options:
        field.doubt("it is none of the options")
    return field


def _make_choice(value: str, rule: Rule, boxes: list[Checkbox], page: Page) -> Field:
    extent = union(box.bbox for box in boxes)
    field = Field(value, value, "ok", _FROM_MARKS, page.index, extent, subtype=rule.type)
    if any(box.doubtful for box in boxes):
        field.doubt("a box has a mark that may be a tick")
    return field


def _read_signatures(pages: list[Page], is_labelled: LabelTest) -> Iterator[Field]:
    for page in pages:
        for one in (one for one in page.signatures if is_labelled(one.label)):
            yield Field(
                "signed", "signed", "ok", _FROM_MARKS, page.index, one.bbox, subtype="signature"
            )


def _find_option(rule: Rule, label: str) -> str | None:
    """The option that a box's label starts with: that of most words, and then the nearest.

    Whole words are compared, so "No" is not "Not known". None if two options fit equally well.
    """
    words, scores = re.findall(r"\w+", label.casefold()), {}
    for option in rule.options:
        count = len(re.findall(r"\w+", option))
        start = " ".join(words[:count])
        likeness = fuzz.ratio(strip_marks(option), strip_marks(start))
        numbered_alike = {*_ORDINAL.findall(option.casefold())} <= {*_ORDINAL.findall(start)}
        if likeness == 100 or (likeness >= _ALIKE and numbered_alike):
            scores[option] = count, likeness
    best = [option for option, score in scores.items() if score == max(scores.values())]
    return best[0] if len(set(map(strip_marks, best))) == 1 else None


def _compile_labels(rule: Rule, text: DocumentText) -> LabelTest:
    """A test of whether some words hold one of the rule's labels, and none of its other labels.

    A label is matched exactly where a misreading could not be told from another label: if the
    document prints "Employee", or the rule has it, "Employer" is no slip of the reader.
    """
    own = [
        exact if (exact := _compile_exact(label))(text.whole) else partial(_resembles, label)
        for label in rule.labels
    ]
    others = [
        _compile_exact(other)
        if any(_resembles(other, label) for label in rule.labels)
        else partial(_resembles, other)
        for other in rule.other_labels
    ]
    return lambda words: any(t(words) for t in own) and not any(t(words) for t in others)


def _compile_exact(label: str) -> LabelTest:
    """A test for the label at the start of a word, whatever its case, spaces and marks."""
    pattern = re.compile(r"(?<![a-z])" + r"[\W_]*".join(strip_marks(label)) + r"(?!(?<=\d)\d)")
    return lambda words: bool(pattern.search(words.casefold()))


def _resembles(label: str, words: str) -> bool:
    wanted, whole = strip_marks(label), strip_marks(words)
    compare = fuzz.partial_ratio if len(whole) > len(wanted) else fuzz.ratio
    return compare(wanted, whole) >= _ALIKE

"""Checks a corrected document's sums and account again, and says what a person may add to it."""

from collections.abc import Iterator
from decimal import Decimal

from appliance.document import Field, Subdocument, Summary
from appliance.documents.splitting.site_kinds import name_profile
from appliance.documents.suppliers.site import Site
from appliance.fields.catalogue import find_profile
from appliance.fields.checks.sums import fails_check
from appliance.fields.line_items.table import multiplies
from appliance.fields.profile import ITEMS, NUMERIC, Items, Profile, blank_field
from appliance.protocol.review import Audit
from appliance.text.numbers import PLAIN_DECIMAL

Imbalance = tuple[int | None, str, str]


def audit_document(document: Subdocument, profile_name: str | None, site: Site) -> Audit:
    if not (name := name_profile(profile_name or document.kind or "")):
        return Audit()
    profile = find_profile(name)
    audit = Audit({name: blank_field(rule.type) for name, rule in profile.fields.items()})
    if items := profile.items:
        audit.blank_item = {name: blank_field(one.type) for name, one in items.columns.items()}
        audit.imbalances += _check_products(document, items)
    audit.imbalances += _check_sums(document, profile)
    for reason in site.settle_supplier(Summary(fields=document.fields), profile):
        audit.imbalances.append((None, reason.field or "", reason.message))
    return audit


def _parse_numbers(fields: dict[str, Field]) -> dict[str, Decimal]:
    """An ambiguous field counts as its first candidate, which is what a clerk is offered."""
    values = {
        name: field.value or "".join(field.candidates[:1])
        for name, field in fields.items()
        if field.type in NUMERIC
    }
    return {name: Decimal(text) for name, text in values.items() if PLAIN_DECIMAL.fullmatch(text)}


def _check_products(document: Subdocument, items: Items) -> Iterator[Imbalance]:
    for row, item in enumerate(map(_parse_numbers, document.line_items)):
        if items.product and item.keys() >= {*items.product, items.key}:
            count, price = (item[name] for name in items.product)
            if not multiplies(count, price, item[items.key]):
                yield row, items.key, f"{count} × {price} is {count * price}, not {item[items.key]}"


def _check_sums(document: Subdocument, profile: Profile) -> Iterator[Imbalance]:
    values = _parse_numbers(document.fields)
    for item in map(_parse_numbers, document.line_items):
        for column, value in item.items():
            values[ITEMS + column] = values.get(ITEMS + column, Decimal()) + value
    terms = {name: [value] for name, value in values.items()}
    for check in profile.checks:
        if fails_check(check, terms):
            given = dict.fromkeys(name for name in check.names[:-1] if name in values)
            parts = ", ".join(f"{name} {values[name]}" for name in given)
            message = f"`{check.equals}` {values[check.equals]} does not follow from {parts}"
            yield None, check.equals, message

"""From a document's pages to its fields and line items."""

import re
from itertools import combinations

from appliance.document import Field, Page
from appliance.fields.candidates import Finding
from appliance.fields.catalogue import find_locale, find_profile
from appliance.fields.checks import (
    check_is_final,
    check_is_reduced,
    check_product,
    check_sum,
    column_of,
    sum_of,
)
from appliance.fields.completion import Rates, complete
from appliance.fields.headings import hits_in
from appliance.fields.items import Item, ItemTable
from appliance.fields.labels import labels_for
from appliance.fields.pairing import Pairing
from appliance.fields.phrases import barcodes_of
from appliance.fields.profile import Profile
from appliance.fields.rows import passages_of
from appliance.fields.search import Search, labels_of
from appliance.fields.values import Values
from appliance.options import Options

_PAGE_COUNT = re.compile(r"(?i)\bpage:? ?\d\d? ?(?:of|/) ?(\d\d?)\b|页[ ,/]{0,3}共 ?(\d\d?) ?页")


def extract(pages: list[Page], options: Options) -> tuple[dict[str, Field], list[dict[str, Field]]]:
    """The fields and the line items that the profile named in `options` describes."""
    if options.fields is None:
        return {}, []
    profile = find_profile(options.fields)
    rows = passages_of(pages)
    text = "\n".join(row.text for row in rows)
    values = Values(text, find_locale(options.locale or profile.locale))
    labels = labels_for(frozenset().union(*map(labels_of, profile.fields.values())))
    pairing = Pairing(rows, hits_in(rows, labels), values)
    table = ItemTable(profile, profile.items, pairing) if profile.items else None
    items = table.items if table else []
    barcodes = [text for page in pages for text in barcodes_of(page)]
    findings = Search(profile, pairing, table.rows if table else set(), barcodes).findings()
    _cross_check(profile, findings, items, Rates.of(text))
    if any(page.status == "error" or "incomplete_file" in page.review for page in pages):
        _doubt_amounts(findings)
    elif any(int(a or b) > len(pages) for a, b in _PAGE_COUNT.findall(text)):
        for finding in (finding for finding in findings.values() if finding.type == "amount"):
            finding.objections.append("the document counts more pages than the file has")
    fields = {
        name: finding.verdict()
        for name, finding in findings.items()
        if finding.candidates or not profile.fields[name].optional
    }
    return fields, [{name: cell.verdict() for name, cell in item.items()} for item in items]


def _doubt_amounts(findings: dict[str, Finding]) -> None:
    """Sums come last, so the one that was read may be a page's own, or amended on the next."""
    for finding in findings.values():
        if finding.type == "amount":
            finding.overrule("a part of the document could not be read")


def _cross_check(
    profile: Profile, findings: dict[str, Finding], items: list[Item], rates: Rates
) -> None:
    items_sum = None
    if profile.items and profile.items.product:
        for item in items:
            check_product(item, profile.items.product, profile.items.key)
        items_sum = sum_of(column_of(items, profile.items.key))
    guessed = [
        guess for check in profile.checks for guess in complete(check, findings, items_sum, rates)
    ]
    for check in profile.checks:
        check_sum(check, findings, items)
    totals = {c.equals: c for c in profile.checks if c.may_add and c.equals in findings}
    for name, check in totals.items():
        check_is_final(findings[name], [findings[n] for n in check.may_add if n in findings], rates)
        check_is_reduced(findings[name], [findings[n] for n in check.may_subtract if n in findings])
    for finding in guessed:
        finding.overrule("only a sum marks it as this field")
    parties = [finding for finding in findings.values() if finding.type == "name"]
    for one, other in combinations(parties, 2):
        if set(one.readings(one.contenders)) & set(other.readings(other.contenders)):
            for party in (one, other):
                party.objections.append("another party has the same name")

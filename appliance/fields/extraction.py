"""From a document's pages to its fields and line items."""

from decimal import Decimal
from itertools import combinations

from appliance.document import Field, Page
from appliance.fields.candidates import FieldFinding
from appliance.fields.catalogue import find_locale, find_profile
from appliance.fields.checks.arithmetic import check_product, check_sum, column_of, sum_of
from appliance.fields.checks.completeness import check_is_complete, holds_several
from appliance.fields.checks.inference import Rates, complete
from appliance.fields.checks.totals import Total
from appliance.fields.items import Item, ItemTable
from appliance.fields.line_items.cells import find_items
from appliance.fields.matching.headings import hits_in
from appliance.fields.matching.labels import labels_for
from appliance.fields.matching.pairing import Pairing
from appliance.fields.matching.search import Search, labels_of
from appliance.fields.phrases import barcodes_of
from appliance.fields.profile import NUMERIC, Profile
from appliance.fields.rows import passages_of
from appliance.fields.text import DocumentText
from appliance.fields.values.reader import Values
from appliance.options import Options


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
    _check_sums(profile, findings, items, pairing, Rates.of(text))
    _check_parties([finding for finding in findings.values() if finding.type == "name"])
    check_is_complete(list(findings.values()), pages, text)
    fields = {
        name: finding.verdict()
        for name, finding in findings.items()
        if finding.candidates or not profile.fields[name].optional
    }
    sums = {n: Decimal(f.value) for n, f in fields.items() if f.value and f.type in NUMERIC}
    return fields, find_items(DocumentText.read(pages, profile, values.locale), profile, sums)


def _check_sums(
    profile: Profile,
    findings: dict[str, FieldFinding],
    items: list[Item],
    pairing: Pairing,
    rates: Rates,
) -> None:
    item_amounts: list[FieldFinding] = []
    if profile.items and profile.items.product:
        for item in items:
            check_product(item, profile.items.product, profile.items.key)
        item_amounts = column_of(items, profile.items.key)
    items_sum = sum_of(item_amounts)
    guessed = [
        guess for check in profile.checks for guess in complete(check, findings, items_sum, rates)
    ]
    for check in profile.checks:
        check_sum(check, findings, items)
    totals = {c.equals: c for c in profile.checks if c.may_add and c.equals in findings}
    several = holds_several(
        list(findings.values()), [findings[name] for name in totals], item_amounts, pairing
    )
    for finding in guessed:
        finding.overrule("only a sum marks it as this field")
    for check in totals.values():
        Total(check, profile, findings, pairing).examine(rates)
    for finding in findings.values() if several else ():
        finding.overrule("the file seems to hold more than one document")


def _check_parties(parties: list[FieldFinding]) -> None:
    for one, other in combinations(parties, 2):
        if set(one.readings(one.contenders)) & set(other.readings(other.contenders)):
            for party in (one, other):
                party.objections.append("another party has the same name")

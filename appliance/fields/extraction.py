"""From a document's pages to its fields and line items."""

from itertools import combinations

from appliance.document import Field, Page
from appliance.fields.candidates import Finding
from appliance.fields.catalogue import find_locale, find_profile
from appliance.fields.checks import check_is_final, check_product, check_sum
from appliance.fields.items import Item, ItemTable
from appliance.fields.labels import Labels
from appliance.fields.pairing import Pairing
from appliance.fields.profile import Profile
from appliance.fields.rows import rows_of
from appliance.fields.search import Search, labels_of
from appliance.fields.values import Values
from appliance.options import Options


def extract(pages: list[Page], options: Options) -> tuple[dict[str, Field], list[dict[str, Field]]]:
    """The fields and the line items that the profile named in `options` describes."""
    if options.fields is None:
        return {}, []
    profile = find_profile(options.fields)
    rows = rows_of(pages)
    values = Values(
        "\n".join(row.text for row in rows), find_locale(options.locale or profile.locale)
    )
    labels = Labels(label for rule in profile.fields.values() for label in labels_of(rule))
    pairing = Pairing(rows, [labels.find(row) for row in rows], values)
    table = ItemTable(profile, profile.items, pairing) if profile.items else None
    items = table.items if table else []
    findings = Search(profile, pairing, table.rows if table else set()).findings()
    _cross_check(profile, findings, items)
    fields = {
        name: finding.verdict()
        for name, finding in findings.items()
        if finding.candidates or not profile.fields[name].optional
    }
    return fields, [{name: cell.verdict() for name, cell in item.items()} for item in items]


def _cross_check(profile: Profile, findings: dict[str, Finding], items: list[Item]) -> None:
    if profile.items and profile.items.product:
        for item in items:
            check_product(item, profile.items.product, profile.items.key)
    for check in profile.checks:
        check_sum(check, findings, items)
    for name in {check.equals for check in profile.checks if check.may_add} & findings.keys():
        check_is_final(findings[name])
    parties = [finding for finding in findings.values() if finding.type == "name"]
    for one, other in combinations(parties, 2):
        if set(one.readings(one.contenders)) & set(other.readings(other.contenders)):
            for party in (one, other):
                party.objections.append("another party has the same name")

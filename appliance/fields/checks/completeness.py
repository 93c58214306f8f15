"""Whether a file holds one whole document, and neither a part of one nor several."""

import re
from collections import defaultdict
from decimal import Decimal

from appliance.document import Page
from appliance.fields.candidates import Basis, Candidate, FieldFinding
from appliance.fields.checks.arithmetic import sum_of
from appliance.fields.matching.pairing import Pairing

_PAGE_COUNT = re.compile(r"(?i)\bpage:? ?\d\d? ?(?:of|/) ?(\d\d?)\b|页[ ,/]{0,3}共 ?(\d\d?) ?页")


def check_is_complete(findings: list[FieldFinding], pages: list[Page], text: str) -> None:
    """Sums come last, so the one that was read may be a page's own, or amended on the next."""
    lost = any(page.status == "error" or "incomplete_file" in page.review for page in pages)
    short = any(int(a or b) > len(pages) for a, b in _PAGE_COUNT.findall(text))
    for finding in (finding for finding in findings if finding.type == "amount"):
        if lost:
            finding.overrule("a part of the document could not be read")
        elif short:
            finding.objections.append("the document counts more pages than the file has")


def holds_several(
    findings: list[FieldFinding],
    totals: list[FieldFinding],
    item_amounts: list[FieldFinding],
    pairing: Pairing,
) -> bool:
    """Two documents show as two numbers, two totals, or both."""
    confirmed = {Decimal(finding.confirmed) for finding in findings if finding.confirmed}
    items_sum = sum_of(item_amounts)
    rivals = [(total, _rivals(total, {items_sum, *confirmed})) for total in totals]
    two_totals = any(others for _, others in rivals)
    for finding in (finding for finding in findings if finding.type in ("code", "date")):
        own = [c for c in finding.contenders if not (c.loose or c.encoded or c.doubt)]
        if len({finding.key(candidate.mention.readings[0]) for candidate in own}) < 2:
            continue
        # One page may well have a second number or date, and then it has just one total.
        numbered = finding.type == "code" and own[0].basis == Basis.LABEL
        on_pages = [set(map(finding.key, finding.readings(on))) for on in _by_page(own)]
        if two_totals or (numbered and not set.intersection(*on_pages)):
            return True
    # Items that add up across pages bind those pages together.
    bound = {cell.source.page for cell in item_amounts if items_sum in confirmed}
    return any(_is_unrelated(total, others, pairing, bound) for total, others in rivals if others)


def _rivals(total: FieldFinding, explained: set[Decimal]) -> list[Candidate]:
    """Other totals, but for those that are a step in this one's sum."""
    known = explained | set(map(Decimal, total.remaining[:1]))
    return [c for c in total.firm if known.isdisjoint(map(Decimal, c.mention.readings))]


def _is_unrelated(
    total: FieldFinding, rivals: list[Candidate], pairing: Pairing, bound: set[int]
) -> bool:
    """Within one document, a page's own total recurs on the page that sums up, or the reverse."""
    printed, page, value = _amounts_by_page(pairing), total.source.page, Decimal(total.best)
    return any(
        printed[page].isdisjoint(map(Decimal, total.readings(others)))
        for others in _by_page(rivals)
        if value not in printed[others[0].page] and not {others[0].page, page} <= bound
    )


def _by_page(candidates: list[Candidate]) -> list[list[Candidate]]:
    pages = defaultdict(list)
    for candidate in candidates:
        pages[candidate.page].append(candidate)
    return list(pages.values())


def _amounts_by_page(pairing: Pairing) -> dict[int, set[Decimal]]:
    printed: dict[int, set[Decimal]] = defaultdict(set)
    for row in pairing.rows:
        for mention in pairing.values.find("amount", row.text):
            printed[row.tokens[0].page].update(map(Decimal, mention.readings))
    return printed

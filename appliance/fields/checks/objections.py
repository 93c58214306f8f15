"""What keeps a value from being `ok`, however sure the model is of it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from appliance.fields.candidates import Candidate, key_of_value
from appliance.fields.contests import Contest, Contests
from appliance.fields.features.labelling import OWN, compile_cues, is_cued
from appliance.fields.matching.qualifiers import is_suspect
from appliance.fields.passage import Passage
from appliance.fields.profile import NUMERIC
from appliance.fields.ranking import Choice
from appliance.fields.text import FIRST_PAGES, LAST_PAGES
from appliance.fields.values.amounts import starts_with_scale

_PAGE_COUNT = re.compile(
    r"(?i)\b(?:page|seite|p[aá]gina):? ?\d\d? ?(?:of|/|von|sur|van|de|di) ?(\d\d?)\b"
    r"|页[ ,/]{0,3}共 ?(\d\d?) ?页"
)
_QUALIFIED = "the words beside it may change its meaning"
_SEVERAL = "the document gives more than one value"
_INCLUDED = re.compile("(?i)incl|inkl|enthalt|dont|含")
_NET = re.compile(r"(?i)\b(?:net(?:to)?|HT|excl?|imponi)\b|不含税|未税")
_SUMMING = re.compile(r"(?i)tota|summe|gesamt|[合总]计")
_WORKED_FROM = {
    "the base of a share",
    "the larger of two earlier terms",
    "the sum of two later amounts",
}
_ROWS_OF_SUMS = 2  # under a total, in which another amount may change it
_ROWS_OF_CHARGES, _ROWS_OF_ITEMS = 3, 40  # within which a second tax, or a heading, is sought
_MOST_COMPARED = 20  # labelled values of one field, which are compared in pairs
_SHORT_LABEL = 20  # characters; after less, an amount may restate one of the row above or below
_LEGIBLE = 0.9  # two numbers that differ but are read less surely than this may be one


def object_to_file(contests: Contests, chosen: dict[str, Choice], bound: set[int]) -> str | None:
    """Why no field of the file can be `ok`: it is too long, or seems to hold several documents.

    `bound` are the pages whose items add up together.
    """
    if contests.text.pages > FIRST_PAGES + LAST_PAGES:
        return f"only the first {FIRST_PAGES} and the last {LAST_PAGES} pages were searched"
    fields = contests.fields
    numbers = [c for c in fields.values() if c.rule.type == "code"][:1]
    repeated = any(
        _find_conflicts(c)
        for c in fields.values()
        if c.rule.type in ("code", "date") and not c.rule.optional
    )
    several = any(map(_is_renumbered, numbers))
    for name in {c.equals for c in contests.profile.checks if c.may_add} & chosen.keys():
        pairs = _find_conflicts(fields[name])
        several |= any(repeated or one.row == other.row for one, other in pairs)
        several |= _is_unconnected(contests, fields[name], chosen[name].sources[0], bound)
    return "the file seems to hold more than one document" if several else None


def object_to_value(
    contests: Contests, contest: Contest, choice: Choice, confirmed: bool
) -> Iterator[str]:
    """The reasons to doubt one field's chosen value, the weightiest first.

    `confirmed` says that a check of the profile, a barcode or a list bears the value out.
    """
    text, rule, sources = contests.text, contest.rule, choice.sources
    if all(source.mention.doubt for source in sources):
        yield sources[0].mention.doubt or ""
    if rule.doubting_cues and all(is_cued(source, rule.doubting_cues) for source in sources):
        yield _QUALIFIED
    if rule.type == "amount" and text.damaged:
        yield "a part of the document could not be read"
    if confirmed:
        return
    # A low confidence is weighed with the rest. This is a doubt that has some other cause.
    if all(any(t.doubtful and t.confidence > _LEGIBLE for t in s.passage.tokens) for s in sources):
        yield "it was hard to read"
    others = (other for other in contests.fields.values() if other is not contest)
    claimed = rule.type in NUMERIC and any(other.captured.issuperset(sources) for other in others)
    bare = rule.type in ("amount", "code") and all(source.mention.bare for source in sources)
    uses = {contests.labelling.find_use(contest.name, tie) for one in sources for tie in one.ties}
    needed = {"amount": choice.is_summed, "code": not uses.isdisjoint(OWN)}
    backed = contests.learnt and (needed.get(rule.type, True) or choice.is_repeated)
    if claimed or bare or not (backed or contest.marks(sources)):
        yield "nothing marks it clearly as this field"
    if rule.type == "amount":
        if not choice.is_summed and all(_is_qualified(text.rows, source) for source in sources):
            yield _QUALIFIED
        if any(int(a or b) > text.pages for a, b in _PAGE_COUNT.findall(text.whole)):
            yield "the document counts more pages than the file has"
    if rule.doubted_by and "label" not in map(contest.labels.get, sources):
        for amount in (amount for amount in contests.printed[rule.type] if amount.key):
            if (
                _has_doubting_label(contests, contest, amount)
                and abs(Decimal(amount.value)) != choice.key
            ):
                yield "a payment or an earlier balance may have changed it"
    if _is_one_of_several_charges(contests, contest, choice):
        yield "it may be one of several such charges"
    if rule.type not in ("name", "text"):
        if all(_is_aside(contests, source) for source in sources):
            yield "it may belong to another document or table"
        if _find_equally_labelled(contests, contest, choice):
            yield _SEVERAL


def object_to_total(
    contests: Contests, contest: Contest, total: Choice, terms: int
) -> Iterator[str]:
    """The reasons to think that a total is not the amount finally due.

    `terms` counts the other terms of a check that bears it out.
    """
    if not any(check.may_add and check.equals == contest.name for check in contests.profile.checks):
        return
    last = max(total.sources, key=lambda source: source.row)
    amounts = contests.printed[last.kind]
    below = [a for a in amounts if a.row > last.row and a.page == last.page and not a.mention.bare]
    alone = not (terms or total.is_repeated or total.is_summed)
    unproved = terms < 2  # with one other term, a check only finds the same figure twice
    for amount in (amount for amount in below if amount.key):
        near = amount.row <= last.row + _ROWS_OF_SUMS
        # Under a total that adds up, only the very same label starts another bill.
        again = (
            amount.ties[:1] and last.ties[:1] and amount.ties[0].hit.keys == last.ties[0].hit.keys
        )
        rival = (
            amount in contest.labels
            and (again or unproved)
            and not re.search(r"\d\d", amount.after)
        )
        unexplained = alone and near and amount.passage.area.overlap(last.passage.area) > 0
        included = _INCLUDED.search(amount.before) or "a share within another" in amount.features
        if (rival or unexplained) and not (included or _is_aside(contests, amount)):
            yield "another amount follows it"
    labelled = [amount for amount in _list_labelled(contest) if amount.key != total.key]
    if labelled and not (below or total.is_repeated or contest.marks(total.sources)):
        yield "another amount has the label of the total"
    currencies = {amount.mention.currency for amount in labelled}
    if unproved and currencies - {None, last.mention.currency}:
        yield "a total is given in another currency too"
    worked_from = _WORKED_FROM & {*last.features} and "inclusive of a share" not in last.features
    if unproved and last in contest.labels and worked_from:
        yield "the rows below work out another amount from it"
    above = [amount for amount in amounts if amount.row < last.row and amount.key]
    earlier = (abs(Decimal(a.value)) for a in above if _has_doubting_label(contests, contest, a))
    rests = {Decimal(last.value) - amount for amount in earlier}
    if any(amount.key in rests for amount in above) or (unproved and any(rests)):
        yield "an earlier balance or a payment seems to be part of it"
    stated = [source for source in total.sources if source in contest.labels] or total.sources
    if unproved and all(_is_under_part(contests, contest, s, len(stated) == 1) for s in stated):
        yield "it stands in the column of a part of the total"
    if alone and last.before.endswith("("):  # an accountant's minus, or only an aside
        yield _QUALIFIED


def find_rivals(
    contests: Contests, contest: Contest, choice: Choice, stated: list[str], settled: bool
) -> tuple[list[str], str] | None:
    """The values between which the document itself does not decide, and why it does not."""
    source = choice.sources[0]
    open_ = not settled and all(len(other.mention.readings) > 1 for other in choice.sources)
    values = [*(source.mention.readings if open_ else [source.value]), *stated]
    if not (contests.learnt or settled):
        values += _find_equally_labelled(contests, contest, choice)
    if source.kind == "amount" and not settled:
        restated = [
            other.value
            for other in contests.printed[source.kind]
            if abs(other.row - source.row) <= (1 if len(other.before) < _SHORT_LABEL else 0)
            and not other.mention.bare
            and _is_in_figures(other) != _is_in_figures(source)
        ]
        if all(Decimal(value) != choice.key for value in restated):  # words and figures disagree
            values += restated[:1]
    distinct = list({key_of_value(source.kind, value): value for value in values}.values())
    why = "it can be read in more than one way" if open_ else _SEVERAL
    return (distinct, why) if len(distinct) > 1 else None


def _find_equally_labelled(contests: Contests, contest: Contest, choice: Choice) -> list[str]:
    """The other values that have as good a label of the field. Of several names, none is amiss."""
    ranks = {c: OWN.index(contest.labels[c]) for c in _list_labelled(contest) if c.kind != "name"}
    own = min((ranks[source] for source in choice.sources if source in ranks), default=-1)
    places = {source.passage.tokens[0] for source in choice.sources}
    sides = {source.ties[0][:2] for source in choice.sources if source.ties}
    return [
        other.value
        for other, rank in ranks.items()
        if rank <= own and other.passage.tokens[0] not in places and other.ties[0][:2] not in sides
        if other.ties[0].position == "right" and not _is_aside(contests, other)
    ]


def _find_close_uses(contests: Contests, name: str, amount: Candidate) -> set[str | None]:
    return {contests.labelling.find_use(name, tie) for tie in amount.ties if tie.fit == "close"}


def _has_doubting_label(contests: Contests, contest: Contest, amount: Candidate) -> bool:
    return "doubting label" in _find_close_uses(contests, contest.name, amount)


def _is_one_of_several_charges(contests: Contests, contest: Contest, choice: Choice) -> bool:
    """Whether like charges stand near it, such as a state's tax and a city's."""
    if not any(contest.name in check.may_add for check in contests.profile.checks):
        return False
    own = next((source for source in choice.sources if source in contest.labels), choice.sources[0])
    rivals = [rival for rival in contests.fields.values() if rival is not contest]
    others = {
        other.row: other
        for other in contests.printed[own.kind]
        if 0 < abs(other.row - own.row) <= _ROWS_OF_CHARGES and other.key
        if other.ties and other.ties[0].row == other.row and not other.mention.bare
        if _find_close_uses(contests, contest.name, other).intersection(OWN)
        if not (_INCLUDED.search(other.before) or any(other in rival.labels for rival in rivals))
    }.values()
    # A tax may be printed again, but only its label tells that from two halves of one.
    summing = len(others) > 1 or any(_SUMMING.search(one.before) for one in (own, *others))
    return bool(others) and not (summing and sum(Decimal(o.value) for o in others) == own.key)


def _is_under_part(contests: Contests, contest: Contest, total: Candidate, once: bool) -> bool:
    """Whether its column is headed as a part of the total.

    Under "Net, VAT, Gross" only the last column is the total, and under "Net" alone none is.
    """
    rows, area = contests.text.rows, total.passage.area
    checks = (check for check in contests.profile.checks if check.equals == contest.name)
    parts = {part for check in checks for part in (*check.sum, *check.may_add)}
    for number in range(total.row - 1, max(-1, total.row - _ROWS_OF_ITEMS), -1):
        row = rows[number]
        over = [phrase for phrase in row.phrases if phrase.area.overlap(area) > 0]
        if over and len(row.phrases) > 1 and not re.search(r"\d(?![\d.,]* ?%)", row.text):
            last, near = over[-1] is row.phrases[-1], total.row - number <= _ROWS_OF_SUMS
            if _NET.search(over[-1].text):
                return once or not last
            return near and not last and number in contests.labelling.find_rows(parts)
    return False


def _is_qualified(rows: list[Passage], amount: Candidate) -> bool:
    following = rows[amount.row + 1 : amount.row + 2] if not amount.after else ()
    wrapped = any(starts_with_scale(row.text) for row in following)
    return wrapped or is_suspect(amount.mention, rows[amount.row].text)


def _is_in_figures(amount: Candidate) -> bool:
    return any(map(str.isdigit, amount.passage.text))


def _is_aside(contests: Contests, candidate: Candidate) -> bool:
    """Whether it lies in one of the profile's `asides`, where its label means something else."""
    rows, ties = contests.text.rows, candidate.ties[:1]
    if candidate.kind not in NUMERIC:  # a date that happens to stand under "Total" is not its value
        amounts = [name for name, rule in contests.profile.fields.items() if rule.type == "amount"]
        ties = [
            t for t in ties if all(contests.labelling.find_use(n, t) not in OWN for n in amounts)
        ]
    labels = " ".join(rows[t.row].text[t.hit.start : t.hit.end] for t in ties)
    top = bisect_left(rows, candidate.page, key=lambda row: row.page)
    page = "\n".join(row.text for row in rows[top : candidate.row + 1])
    return any(
        compile_cues(tuple(aside.words)).search(labels)
        and compile_cues(tuple(aside.after)).search(page)
        for aside in contests.profile.asides
    )


def _list_labelled(contest: Contest) -> list[Candidate]:
    sure = (c for c in contest.labels if c.legibility > _LEGIBLE and len(c.mention.readings) == 1)
    return [c for c in sure if c.key and not c.mention.bare and c.ties[0].firm]


def _find_conflicts(contest: Contest) -> list[tuple[Candidate, Candidate]]:
    """Different values that each have a printing of the very same label."""
    distinct = {(c.key, c.ties[0].hit.keys): c for c in _list_labelled(contest)}
    return [
        (one, other)
        for one, other in combinations(list(distinct.values())[:_MOST_COMPARED], 2)
        if one.ties[0].hit.keys == other.ties[0].hit.keys and one.ties[0][:2] != other.ties[0][:2]
    ]


def _is_renumbered(contest: Contest) -> bool:
    """Whether the pages that give a document number have none in common."""
    numbers: dict[int, set[object]] = {}
    for candidate in (c for c in _list_labelled(contest) if contest.labels[c] == "label"):
        numbers.setdefault(candidate.page, set()).add(candidate.key)
    return bool(numbers) and not set.intersection(*numbers.values())


def _is_unconnected(
    contests: Contests, contest: Contest, total: Candidate, bound: set[int]
) -> bool:
    """Whether another page has a total that no amount links to this one.

    Within one document, a page's own total recurs on the page that sums up, or the reverse.
    """
    printed = {(amount.page, amount.key) for amount in contests.printed[total.kind]}
    totals = _list_labelled(contest)
    connected = {c.page for c in totals if {(total.page, c.key), (c.page, total.key)} & printed}
    return bool({c.page for c in totals} - connected - (bound if total.page in bound else set()))

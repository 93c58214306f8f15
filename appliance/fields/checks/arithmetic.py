"""Arithmetic over fields. A sum that comes out settles a choice; one that fails raises a doubt."""

from decimal import Decimal
from itertools import product

from appliance.fields.candidates import Candidate, FieldFinding
from appliance.fields.items import Item
from appliance.fields.profile import ITEMS, SumCheck

_HALF_CENT = Decimal("0.005")

Terms = dict[str, str]  # the reading used for each name


def check_product(item: Item, factors: tuple[str, str], result: str) -> None:
    names = (*factors, result)
    if not all(name in item for name in names):
        return
    solutions = [
        dict(zip(names, readings, strict=True))
        for readings in product(*(item[name].choices for name in names))
        if _multiplies(*map(Decimal, readings))
    ]
    involved = {name: [item[name]] for name in names}
    _conclude(solutions, involved, f"{factors[0]} times {factors[1]} is not {result}")


def column_of(items: list[Item], name: str) -> list[FieldFinding]:
    return [item[name] for item in items if name in item and item[name].candidates]


def sum_of(cells: list[FieldFinding]) -> Decimal:
    return sum((Decimal(cell.choices[0]) for cell in cells), Decimal())


def check_sum(check: SumCheck, fields: dict[str, FieldFinding], items: list[Item]) -> None:
    """Does nothing unless the document has every term that the check requires."""
    involved: dict[str, list[FieldFinding]] = {}
    choices: dict[str, list[str]] = {}
    for name in check.names:
        if name in fields:
            involved[name], choices[name] = [fields[name]], fields[name].choices
        else:
            involved[name] = column_of(items, name.removeprefix(ITEMS))
            choices[name] = [str(sum_of(involved[name]))] if involved[name] else []
    for name in (*check.sum, check.equals):
        finding = fields.get(name)
        if finding and not finding.confirmed and all(c.loose for c in finding.candidates):
            fitting = _fitting_spares(check, choices, name, finding.spares)
            finding.candidates = fitting or finding.candidates
            choices[name] = finding.choices
    choices[check.equals] = _without_echoes(check, fields, choices[check.equals])
    if all(choices[name] for name in (*check.sum, check.equals)):
        objection = f"{' + '.join(check.sum)} does not come to {check.equals}"
        _conclude(_solutions(check, choices), involved, objection)


def _without_echoes(
    check: SumCheck, fields: dict[str, FieldFinding], choices: list[str]
) -> list[str]:
    """In "Total tendered 20.00" two labels claim one amount, which must not confirm itself."""
    if check.equals not in fields:
        return choices
    result = fields[check.equals]
    terms = {c.place for name in check.sum if name in fields for c in fields[name].candidates}
    own = result.readings(c for c in result.candidates if c.place not in terms)
    return [choice for choice in choices if Decimal(choice) in map(Decimal, own)]


def _fitting_spares(
    check: SumCheck, choices: dict[str, list[str]], name: str, spares: list[Candidate]
) -> list[Candidate]:
    """Whatever its label, an amount that completes the whole sum is the one lacking."""
    signs = dict.fromkeys([*check.sum, *check.may_add], 1) | {check.equals: -1}
    others = [other for other in check.names if other != name and choices[other]]
    required = {*check.sum, check.equals} - {name}
    # Without the tax, any repetition of the subtotal would pass for the total.
    if not required <= set(others) or (check.may_add and set(others) == required):
        return []
    terms = (
        [
            signs[other] * Decimal(text) if other in signs else -abs(Decimal(text))
            for text in choices[other]
        ]
        for other in others
    )
    lacking = {-signs[name] * sum(picks, Decimal()) for picks in product(*terms)}
    return [
        spare for spare in spares if not lacking.isdisjoint(map(Decimal, spare.mention.readings))
    ]


def _solutions(check: SumCheck, choices: dict[str, list[str]]) -> list[Terms]:
    """The ways to make the sum come out that use the most terms."""
    slots: list[list[tuple[str, str, Decimal] | None]] = []
    for name in check.sum:
        slots.append([(name, text, Decimal(text)) for text in choices[name]])
    # A zero fits any sum, so it is no evidence.
    given = {name: [text for text in texts if Decimal(text)] for name, texts in choices.items()}
    for name in check.may_add:
        slots.append([None, *((name, text, Decimal(text)) for text in given[name])])
    for name in check.may_subtract:
        slots.append([None, *((name, text, -abs(Decimal(text))) for text in given[name])])
    results = {Decimal(text): text for text in choices[check.equals]}
    solutions = []
    for picks in product(*slots):
        terms = [pick for pick in picks if pick]
        total = sum((value for _, _, value in terms), Decimal())
        names = [name for name, _, _ in terms]
        if total in results and len(set(names)) == len(names):
            solutions.append(
                {name: text for name, text, _ in terms} | {check.equals: results[total]}
            )
    most = max(map(len, solutions), default=0)
    return [solution for solution in solutions if len(solution) == most]


def _conclude(
    solutions: list[Terms], involved: dict[str, list[FieldFinding]], objection: str
) -> None:
    for name, findings in involved.items():
        readings = {solution.get(name) for solution in solutions}
        for finding in findings:
            if not solutions:
                finding.objections.append(objection)
            elif len(readings) == 1 and None not in readings:
                finding.confirmed = (
                    finding.choices[0] if name.startswith(ITEMS) else min(filter(None, readings))
                )


def _multiplies(quantity: Decimal, price: Decimal, amount: Decimal) -> bool:
    """Allowing for a price that was rounded for printing, and then for a rounded result."""
    return abs(quantity * price - amount) <= _HALF_CENT * (abs(quantity) + 1)

"""The gate: no graph ships that costs more accuracy than its precision's budget."""

from dataclasses import replace

from backends.bundle import Precision, ReportRow
from export import progress
from export.bundle_layout import Choice
from export.cache import CachedStep
from export.errors import RefusedError
from export.gate.evaluator import Evaluator
from export.gate.suites.suite import Scores
from export.quantize.recipes import Wanted, recipes_for

# The points that a model may lose against float. Formulas are decoded freely, where one token
# changes the rest, so theirs is wider.
BUDGETS: dict[Precision, Scores] = {
    "int8": {"cer": 0.2, "teds": 0.5, "numbers": 0.3, "formulas": 2.0},
    "int4": {"cer": 1.0, "teds": 1.5, "numbers": 1.0, "formulas": 4.0},
}
ERROR_RATES = {"cer"}  # where less is better


def check_float(evaluator: Evaluator) -> None:
    """Refuse float models that misread known text: a comparison with float would not show it."""
    scores = evaluator.measure(evaluator.floats).scores
    for measure, worst in evaluator.suite.worst_float.items():
        if not _loss(measure, worst, scores[measure]) <= 0:
            raise RefusedError(
                f"the float {' and '.join(evaluator.suite.roles)} scored {measure} "
                f"{scores[measure]:.1f}% on pages of known text, where {worst:g}% is the worst "
                "allowed: check the weights, the alphabet and the pre-processing"
            )


def choose(
    evaluator: Evaluator, wanted: Wanted, calibration: CachedStep
) -> tuple[Choice, list[ReportRow]]:
    """Take each graph's first recipe that passes, together with those already taken."""
    reference = evaluator.measure(evaluator.floats)
    choice = evaluator.floats
    report: list[ReportRow] = []
    for role, graph in evaluator.floats:
        for recipe in recipes_for(graph, wanted, evaluator.target):
            prepared = evaluator.prepare((role, graph), recipe, calibration)
            candidate = choice | {(role, graph): prepared}
            outcome = evaluator.measure(candidate)
            has_int4 = any(each.recipe.precision == "int4" for each in candidate.values())
            refusal = over_budget(reference.scores, outcome.scores, "int4" if has_int4 else "int8")
            report.append(
                ReportRow(
                    target=evaluator.target,
                    role=role,
                    graph=graph,
                    recipe=recipe.name,
                    precision=recipe.precision,
                    size=prepared.step.size,
                    seconds=outcome.seconds.get(graph, reference.seconds[graph]),
                    scores=outcome.scores,
                    float_seconds=reference.seconds[graph],
                    float_scores=reference.scores,
                    refusal=refusal,
                )
            )
            if not refusal:
                choice = candidate
                break
            progress.say(f"         {evaluator.target}: {graph} {recipe.name} {refusal}")
        else:
            raise RefusedError(
                f"the {role} model is refused for {evaluator.target}: {graph} {recipe.name} "
                f"{refusal}. --precision auto takes the fastest precision that passes"
            )
    answered = {
        key: replace(prepared, known_answer=evaluator.known_answer(key, choice))
        for key, prepared in choice.items()
    }
    return answered, report


def over_budget(reference: Scores, scores: Scores, precision: Precision) -> str | None:
    excesses = [
        f"{loss:.2f} points of {measure} (the budget is {BUDGETS[precision][measure]:g})"
        for measure in reference
        if not (loss := _loss(measure, reference[measure], scores[measure]))
        <= BUDGETS[precision][measure]
    ]
    return f"costs {' and '.join(excesses)}" if excesses else None


def _loss(measure: str, before: float, after: float) -> float:
    return after - before if measure in ERROR_RATES else before - after

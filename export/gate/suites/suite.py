"""What the gate needs to know of a kind of model."""

from collections.abc import Callable
from dataclasses import dataclass

from backends.bundle import Role
from backends.contract import Backend
from export.gate.labelled_pages import LabelledPage

Scores = dict[str, float]  # by measure, in percent
Call = Callable[[], object]


@dataclass(frozen=True)
class EvaluationSuite:
    name: str
    # Models that are measured together and share one budget. The first gets first use of it.
    roles: tuple[Role, ...]
    held_out: Callable[[], list[LabelledPage]]  # of known text, kept out of calibration
    score: Callable[[Backend, list[LabelledPage]], Scores]
    # A float model that scores worse is mistaken in its weights, alphabet or pre-processing.
    worst_float: Scores
    # Uses of the recognisers that need no truth. Calibration records what they feed a graph.
    calls: Callable[[Backend, list[LabelledPage]], list[Call]]
    sample_counts: dict[str, int]  # for the calibration of each graph

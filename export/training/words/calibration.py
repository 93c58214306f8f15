"""`pagebox-fit words`: fit word confidence to a reader and to labelled pages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Annotated

import numpy as np
import typer

from appliance.ocr.confidence.features import describe_words
from appliance.ocr.confidence.rating import WEIGHTS, rate_words
from appliance.scoring import Logistic, load_weights
from export import progress
from export.training.errors import LabelError
from export.training.scorers import flags
from export.training.scorers.fitting import Features, fit_logistics, save_weights
from export.training.words.labels import judge_words
from export.training.words.pages import KnownPage, read_folder, read_generated

# Most words are plainly right. One in this many of them stands for the rest.
PLAINLY_RIGHT, THINNING = 0.995, 5
LABEL_LOG_ODDS = 5.5  # that a label is right, until its source shows otherwise
# A small feature stiffens its weight. Left as free as the others, labels would take all the blame.
LABEL_FREEDOM = 0.2
L2_STRENGTH = 4.0  # of the pull towards the weights that the fit starts from
GENERATED, GENERATED_WEIGHT = "generated pages", 0.3  # their faults are less lifelike
BANDS = (0, 0.5, 0.9, 0.99, 0.999, 1.001)


@dataclass(frozen=True)
class _Example:
    word: Features
    label: Features
    right: bool
    importance: float


def calibrate_words(
    out: flags.Out,
    folders: flags.Folders = None,
    bundle: flags.BundleFolder = None,
    cache: flags.Cache = flags.DEFAULT_CACHE,
    leave_out: flags.LeaveOut = None,
    generated: Annotated[int, typer.Option(min=0, help="How many pages to generate.")] = 210,
    afresh: Annotated[bool, typer.Option(help="Start from no weights, not today's.")] = False,
) -> None:
    """Calibrate word confidence. In truth.jsonl, a file has `lines` or `words`: text and bbox."""
    reader = flags.open_reader(cache, bundle, leave_out)
    sources = {str(folder): list(read_folder(reader, folder)) for folder in folders or ()}
    if empty := [name for name, pages in sources.items() if not pages]:
        raise LabelError(f"no file in {empty[0]}/truth.jsonl has `lines` or `words`")
    sources[GENERATED] = list(read_generated(reader, generated))
    prior = Logistic({}) if afresh else Logistic.unpack(load_weights(WEIGHTS), WEIGHTS)
    model = fit_words(sources, prior)
    for name, pages in sources.items():
        for band in describe_bands(model, pages):
            typer.echo(f"{name}: {band}")
    progress.say(f"Wrote {save_weights(out, WEIGHTS, model.pack(WEIGHTS))}")


def fit_words(sources: Mapping[str, Sequence[KnownPage]], prior: Logistic) -> Logistic:
    """Fit the probability that a word is right.

    A word matches its label if both are right. Each source's labels get an error rate of their
    own, so that a labeller's slips do not put a ceiling on the confidence of clean print.
    """
    random = Random(0)
    examples = [
        example
        for source, pages in sources.items()
        for page in pages
        for example in _draw_examples(page, source, random)
    ]
    if not examples:
        raise LabelError("no word was read where there is a label; boxes must be in pixels")
    model, _ = fit_logistics(
        [(example.word, example.label) for example in examples],
        [example.right for example in examples],
        [example.importance for example in examples],
        [prior, Logistic(dict.fromkeys(sources, LABEL_LOG_ODDS / LABEL_FREEDOM))],
        L2_STRENGTH,
    )
    return model


def describe_bands(model: Logistic, pages: Sequence[KnownPage]) -> Iterator[str]:
    """For each band of confidence, what the model promises and what the labels say."""
    judged = [
        (chance, right)
        for page in pages
        for chance, right in zip(rate_words(model, page.words), judge_words(page), strict=True)
        if right is not None
    ]
    for low, high in pairwise(BANDS):
        if band := [pair for pair in judged if low <= pair[0] < high]:
            promised, right = np.mean(band, axis=0)
            yield f"{len(band)} words from {low}: given {promised:.4f}, right {right:.4f}"


def _draw_examples(page: KnownPage, source: str, random: Random) -> Iterator[_Example]:
    if not page.words:
        return
    columns = describe_words(page.words)
    weight = GENERATED_WEIGHT if source == GENERATED else 1.0
    rows = np.array(list(columns.values())).T
    for word, row, right in zip(page.words, rows, judge_words(page), strict=True):
        thinning = THINNING if right and word.confidence > PLAINLY_RIGHT else 1
        if right is not None and not random.randrange(thinning):
            features = {name: x for name, x in zip(columns, row.tolist(), strict=True) if x}
            yield _Example(features, {source: LABEL_FREEDOM}, right, weight * thinning)

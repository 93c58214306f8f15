"""`pagebox-fit fields` and `pagebox-fit field-confidence`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from appliance.fields.confidence import Calibration
from appliance.fields.extraction import CALIBRATION, NETWORK
from appliance.scoring import Network, load_weights
from export import progress
from export.training.fields.calibration import UNFITTED, fit_calibration, judge_values
from export.training.fields.encoding import Encoder
from export.training.fields.examples import read_cord, read_labelled
from export.training.fields.generator import generate_examples, generate_forms
from export.training.scorers.fitting import save_weights
from export.training.scorers.flags import (
    DEFAULT_CACHE,
    BundleFolder,
    Cache,
    Epochs,
    Folders,
    LeaveOut,
    Out,
    Seed,
    open_reader,
)

# Made-up bills are easier than real ones, so only the forms with made-up profiles calibrate.
FORMS_TRIED = 300


def train_fields(
    out: Out,
    folders: Folders = None,
    cord: Annotated[
        Path | None, typer.Option(exists=True, help="CORD's lines and boxes, as .jsonl.xz.")
    ] = None,
    generated: Annotated[int, typer.Option(min=20, help="Documents to make up.")] = 10_000,
    epochs: Epochs = 12,
    seed: Seed = 0,
    cache: Cache = DEFAULT_CACHE,
    bundle: BundleFolder = None,
    leave_out: LeaveOut = None,
) -> None:
    """Train the network that chooses the values of fields, and calibrate it out of fold."""
    from export.training.fields.network import fit_network  # late: only this needs PyTorch

    reader, encoder = open_reader(cache, bundle, leave_out), Encoder()
    scanned = [example for folder in folders or () for example in read_labelled(reader, folder)]
    examples = chain(scanned, read_cord(cord) if cord else (), generate_examples(generated, seed))
    documents = list(filter(None, map(encoder.encode, examples)))
    weights = fit_network(documents, *encoder.prune(), epochs, seed)
    progress.say(f"Wrote {save_weights(out, NETWORK, weights)}")
    tried = chain(scanned, generate_forms(FORMS_TRIED))
    outcomes = list(judge_values(tried, Network(weights), in_folds=True))
    calibration = fit_calibration(outcomes, UNFITTED)
    progress.say(f"Wrote {save_weights(out, CALIBRATION, calibration)}")


def calibrate_fields(
    out: Out,
    folders: Folders = None,
    cache: Cache = DEFAULT_CACHE,
    bundle: BundleFolder = None,
    leave_out: LeaveOut = None,
) -> None:
    """Fit the confidence of fields to a site's own labelled files."""
    reader = open_reader(cache, bundle, leave_out)
    examples = (example for folder in folders or () for example in read_labelled(reader, folder))
    outcomes = list(judge_values(examples, Network(load_weights(NETWORK)), in_folds=False))
    calibration = fit_calibration(outcomes, Calibration.unpack(load_weights(CALIBRATION)))
    wrong = sum(not outcome.right for outcome in outcomes)
    path = save_weights(out, CALIBRATION, calibration)
    progress.say(f"Wrote {path}, from {len(outcomes)} values of which {wrong} were wrong")

"""`pagebox-fit tags`: train the line tagger."""

from pathlib import Path
from typing import Annotated

import typer

from appliance.models.line_tagger import WEIGHTS
from export import progress
from export.training.scorers.fitting import save_weights
from export.training.scorers.flags import (
    DEFAULT_CACHE,
    BundleFolder,
    Folders,
    LeaveOut,
    Out,
    Seed,
    open_reader,
)
from export.training.scorers.folders import LabelledFile

Fonts = Annotated[Path, typer.Option(exists=True, file_okay=False, help="A folder of typefaces.")]


def train_tags(
    out: Out,
    fonts: Fonts,
    folders: Folders = None,
    bundle: BundleFolder = None,
    leave_out: LeaveOut = None,
    lines: Annotated[int, typer.Option(min=100, help="How many to generate.")] = 140_000,
    batches: Annotated[int, typer.Option(min=1)] = 18_000,
    seed: Seed = 0,
) -> None:
    """Train the line tagger. The folders' pages must have no struck or foreign words."""
    from export.training.tags.examples import cut_plain_examples, generate_examples
    from export.training.tags.faces import Faces
    from export.training.tags.fitting import fit_tagger

    faces, reader = Faces.find(fonts), open_reader(DEFAULT_CACHE, bundle, leave_out)
    plain = [  # first, so that a mistake in the folders shows at once
        example
        for folder in folders or ()
        for record in reader.records(folder, LabelledFile)
        for example in cut_plain_examples(reader.models, folder / record.file)
    ]
    examples = [*generate_examples(faces, lines, seed), *plain]
    weights = fit_tagger(examples, batches, seed).pack()
    progress.say(f"Wrote {save_weights(out, WEIGHTS, weights)}")

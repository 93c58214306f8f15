"""`pagebox-fit tags`: train the line tagger."""

from pathlib import Path
from typing import Annotated

import typer

from appliance.models.line_tagger import WEIGHTS
from appliance.scoring import SHIPPED_WEIGHTS
from export.training.scorers.fitting import save_weights
from export.training.scorers.flags import (
    DEFAULT_CACHE,
    BundleFolder,
    Folders,
    LeaveOut,
    Out,
    open_reader,
)
from export.training.scorers.folders import LabelledFile

Fonts = Annotated[Path, typer.Option(exists=True, file_okay=False, help="A folder of typefaces.")]


def fit_tags(
    fonts: Fonts,
    folders: Folders = None,
    out: Out = SHIPPED_WEIGHTS,
    bundle: BundleFolder = None,
    leave_out: LeaveOut = None,
    lines: Annotated[int, typer.Option(min=100, help="How many to generate.")] = 140_000,
    batches: Annotated[int, typer.Option(min=1)] = 18_000,
    seed: int = 0,
) -> None:
    """Train the line tagger. The folders' pages must have no struck or foreign words."""
    from export.training.tags.examples import cut_plain_examples, generate_examples
    from export.training.tags.faces import Faces
    from export.training.tags.fitting import fit_tagger

    examples = list(generate_examples(Faces.find(fonts), lines, seed))
    reader = open_reader(DEFAULT_CACHE, bundle, leave_out)
    for folder in folders or ():
        for record in reader.records(folder, LabelledFile):
            examples += cut_plain_examples(reader.models, folder / record.file)
    print(save_weights(out, WEIGHTS, fit_tagger(examples, batches, seed).pack()))

"""`pagebox-fit checkboxes` and `pagebox-fit pairs`."""

from typing import Annotated

import typer

from appliance.forms import network
from appliance.marks import checkbox_shapes
from export import progress
from export.training.scorers import flags
from export.training.scorers.fitting import save_weights
from export.training.scorers.folders import LabelledFile

Count = Annotated[int, typer.Option(min=1, help="How many to generate.")]


def train_checkboxes(
    out: flags.Out,
    folders: flags.Folders = None,
    leave_out: flags.LeaveOut = None,
    strips: Count = 20_000,
    epochs: flags.Epochs = 7,
    seed: flags.Seed = 0,
) -> None:
    """Train the network that finds checkboxes. The folders' files must have none."""
    from export.training.forms import checkbox_network as training

    reader = flags.open_reader(flags.DEFAULT_CACHE, None, leave_out)
    plain = [
        training.cut_plain_examples(folder / record.file, seed)
        for folder in folders or ()
        for record in reader.records(folder, LabelledFile)
    ]
    examples = [*plain, *training.generate_examples(strips, seed)]
    weights = training.fit_checkboxes(examples, epochs, seed)
    progress.say(f"Wrote {save_weights(out, checkbox_shapes.WEIGHTS, weights)}")


def train_pairs(
    out: flags.Out, forms: Count = 9_000, epochs: flags.Epochs = 3, seed: flags.Seed = 0
) -> None:
    """Train the network that ties the labels of a form to their values."""
    from export.training.forms.pair_network import fit_pairs, generate_examples

    weights = fit_pairs(*generate_examples(forms, seed), epochs, seed)
    progress.say(f"Wrote {save_weights(out, network.WEIGHTS, weights)}")

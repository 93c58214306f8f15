"""`pagebox-fit`: train or calibrate one of the small models that judge what was read."""

import typer

from export.command import run_command
from export.training.fields.cli import calibrate_fields, train_fields
from export.training.forms.cli import train_checkboxes, train_pairs
from export.training.layout.cli import train_layout
from export.training.scorers.fax import train_fax
from export.training.splitting.training import train_splitting
from export.training.tags.cli import train_tags
from export.training.words.calibration import calibrate_words

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)


@app.callback()
def fit() -> None:
    """Train or calibrate one of the small models. Copy the result to /etc/pagebox/weights."""


app.command("checkboxes")(train_checkboxes)
app.command("fax")(train_fax)
app.command("fields")(train_fields)
app.command("field-confidence")(calibrate_fields)
app.command("layout")(train_layout)
app.command("splitting")(train_splitting)
app.command("pairs")(train_pairs)
app.command("words")(calibrate_words)
app.command("tags")(train_tags)


def main() -> None:
    run_command("pagebox-fit", app)


if __name__ == "__main__":
    main()

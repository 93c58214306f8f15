"""`pagebox-fit`: train or calibrate one of the small models that judge what was read."""

import typer

from export.command import run_command

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)


@app.callback()
def fit() -> None:
    """Train or calibrate one of the small models. Copy the result to /etc/pagebox/weights."""


def main() -> None:
    run_command("pagebox-fit", app)


if __name__ == "__main__":
    main()

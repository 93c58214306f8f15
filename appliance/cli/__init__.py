"""The `pagebox` command. Each command imports its work when it runs, so that help is instant."""

import sys
from typing import Annotated

import typer

from appliance.cli import box, bridges, deployment, keys, layouts, reading, templates
from backends.errors import PageboxError

app = typer.Typer(
    help="Scanned pages to structured JSON, on a box with no network.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    reading.parse,
    reading.send,
    bridges.watch,
    bridges.gateway,
    box.serve,
    box.status,
    box.selftest,
    box.review,
    deployment.pack,
    deployment.engines,
):
    app.command()(command)
app.add_typer(keys.app, name="keys")
app.add_typer(bridges.tokens_app, name="tokens")
app.add_typer(layouts.app, name="layouts")
app.add_typer(templates.app, name="templates")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"Pagebox {version('pagebox')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app(prog_name="pagebox")
    except PageboxError as error:
        print(f"pagebox: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        sys.exit(f"pagebox: {error}")

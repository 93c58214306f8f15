"""`pagebox layouts`: what approved pages have taught. A running daemon follows changes."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from appliance.cli import flags
from appliance.errors import BadOptionsError

if TYPE_CHECKING:
    from appliance.documents.suppliers.layout_store import LayoutStore

app = Typer(help="List and erase the layouts learnt from corrections.", no_args_is_help=True)


def _open_store(config: Path | None, state: Path | None) -> "LayoutStore":
    from appliance.documents.suppliers.layout_store import LayoutStore

    folder = flags.configure(config, state=state).layouts_folder
    with suppress(FileNotFoundError):
        folder.stat()  # a user who may not look into the state must not be told that it is empty
    return LayoutStore(folder)


@app.command("list")
def list_layouts(config: flags.Config = None, state: flags.State = None) -> None:
    """Show each supplier, its profile, the pages approved and the fields learnt."""
    for layout in sorted(_open_store(config, state).list_all(), key=lambda one: one.supplier):
        name = "".join(filter(str.isprintable, layout.supplier))
        print(name, layout.profile, layout.approvals, ", ".join(sorted(layout.lessons)), sep="\t")


@app.command()
def erase(
    supplier: Annotated[str | None, Argument(metavar="SUPPLIER", help="As it is listed.")] = None,
    everything: Annotated[bool, Option("--all", help="Erase every layout.")] = False,
    config: flags.Config = None,
    state: flags.State = None,
) -> None:
    """Forget one supplier's layout, or all."""
    if everything == (supplier is not None):
        raise BadOptionsError("name one supplier, or give --all")
    print(f"Erased {_open_store(config, state).erase(supplier)}.")

"""`pagebox keys`: who may use the box over the network. Changes take effect at once."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from appliance.cli import flags
from appliance.service.errors import ConfigurationError

if TYPE_CHECKING:
    from appliance.protocol.keys import Keyring

app = Typer(help="Enrol, list and revoke clients.", no_args_is_help=True)

Name = Annotated[str, Argument(metavar="NAME", help="What you call the client, such as kiosk-2.")]


def _open_keyring(config: Path | None, state: Path | None, access: int = os.W_OK) -> "Keyring":
    from appliance.protocol.keys import Keyring

    folder = flags.configure(config, state=state).keys_folder
    if folder.exists() and not os.access(folder, access):
        raise ConfigurationError(f"the keys in {folder} are another user's: run this with sudo")
    return Keyring(folder)


@app.command()
def init(config: flags.Config = None, state: flags.State = None) -> None:
    """Make the box's own key, unless it has one, and print its public half."""
    print(_open_keyring(config, state).initialise().public)


@app.command()
def create(
    name: Name,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The client's key file. [default: NAME.key]")
    ] = None,
    reviewer: Annotated[
        bool, Option("--reviewer", help="Let it review every client's pages, not just its own.")
    ] = False,
    config: flags.Config = None,
    state: flags.State = None,
) -> None:
    """Enrol a client, and write the key file that it needs."""
    out = out or Path(f"{name}.key")
    _open_keyring(config, state).create(name, out, reviewer)
    print(f"Enrolled {name}. Move {out} to that machine and use it with --key.")


@app.command("list")
def list_clients(config: flags.Config = None, state: flags.State = None) -> None:
    """Show the enrolled clients."""
    for client in _open_keyring(config, state, os.R_OK).clients():
        role = "reviewer" if client.reviewer else "client"
        print(client.name, role, client.created, client.public, sep="\t")


@app.command()
def revoke(name: Name, config: flags.Config = None, state: flags.State = None) -> None:
    """Shut a client out, even if it is connected now."""
    _open_keyring(config, state).revoke(name)
    print(f"Revoked {name}.")

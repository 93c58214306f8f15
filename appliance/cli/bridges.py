"""`pagebox watch`, `gateway` and `tokens`: the ways in for what cannot speak ZeroMQ."""

import logging
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from appliance import render
from appliance.cli import flags, keys, reading

if TYPE_CHECKING:
    from appliance.web.gateway.tokens import Tokens

tokens_app = Typer(help="Create, list and revoke the gateway's tokens.", no_args_is_help=True)


@reading.add_option_flags
def watch(
    given: reading.Given,
    inbox: Annotated[Path, Argument(metavar="IN", help="The folder that scanners fill.")],
    out: Annotated[Path, Option(metavar="DIR", help="IN/a.pdf gives DIR/a.pdf.json.")],
    connect: flags.Connect = None,
    key: flags.KeyFlag = None,
    format: reading.Format = "json",
    running_heads: reading.RunningHeads = True,
    settle: Annotated[
        float,
        Option(metavar="SECONDS", min=0.01, help="How long a whole, closed file must not change."),
    ] = 2,
    deadline: flags.Deadline = None,
    wait: flags.Wait = 15,
    config: flags.Config = None,
) -> None:
    """Have a daemon read each file that arrives in a folder."""
    from appliance.batch.watch.settings import FolderSettings
    from appliance.batch.watch.watcher import Watcher
    from appliance.client import Client

    render.check_available(format)
    client = Client(flags.list_boxes(connect, key, config), patience=wait)
    settings = FolderSettings(format, running_heads, given)
    logging.basicConfig(level=logging.INFO, format="pagebox: %(message)s")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # its threads need not finish
    Watcher(inbox, out, client, settings, settle, deadline).run()


def gateway(
    listen: Annotated[str, Option(metavar="HOST:PORT", help="Where to listen.")] = "127.0.0.1:7280",
    connect: flags.Connect = None,
    key: flags.KeyFlag = None,
    tls_certificate: Annotated[
        Path | None, Option(metavar="FILE", help="In PEM. Needed beyond loopback.")
    ] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="Its private key.")] = None,
    origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Another site whose pages may call; may repeat."),
    ] = None,
    wait: flags.Wait = 5,
    config: flags.Config = None,
    state: flags.State = None,
) -> None:
    """Serve a daemon over HTTP."""
    flags.require_extra("web")
    from appliance.web.gateway.server import serve

    logging.basicConfig(level=logging.INFO, format="pagebox: %(message)s")
    boxes, configuration = (
        flags.list_boxes(connect, key, config),
        flags.configure(config, state=state),
    )
    serve(listen, (tls_certificate, tls_key), origin or [], boxes, wait, configuration)


def _open_tokens(config: Path | None, state: Path | None) -> "Tokens":
    from appliance.web.gateway.tokens import Tokens

    return Tokens(flags.configure(config, state=state).tokens_folder)


@tokens_app.command()
def create(name: keys.Name, config: flags.Config = None, state: flags.State = None) -> None:
    """Print a new token. It is not stored, and cannot be shown again."""
    print(_open_tokens(config, state).create(name))


@tokens_app.command("list")
def list_holders(config: flags.Config = None, state: flags.State = None) -> None:
    """Show who has a token."""
    holders = _open_tokens(config, state).holders().values()
    for holder in sorted(holders, key=lambda holder: holder.name):
        print(holder.name, holder.created, sep="\t")


@tokens_app.command()
def revoke(name: keys.Name, config: flags.Config = None, state: flags.State = None) -> None:
    """Shut a caller out at once."""
    _open_tokens(config, state).revoke(name)
    print(f"Revoked {name}.")

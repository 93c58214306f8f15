"""Commands that run the box and look after it."""

from typing import Annotated

import msgspec
from typer import Option

from appliance.cli import flags
from appliance.service.protocol import DEFAULT_ENDPOINT

STATUS_SECONDS = 10.0


def serve(
    bundle: flags.Bundle = None,
    bind: Annotated[
        list[str] | None,
        Option(
            metavar="ENDPOINT", help=f"Where to listen; may repeat. [default: {DEFAULT_ENDPOINT}]"
        ),
    ] = None,
    state: flags.State = None,
    config: flags.Config = None,
) -> None:
    """Run the daemon."""
    import asyncio
    import logging

    from appliance.service import daemon
    from appliance.service.supervisor import require_runtime

    require_runtime()
    configuration = flags.configure(config, bundle, state)
    configuration.server.bind = bind or configuration.server.bind
    logging.basicConfig(level=logging.INFO, format="pagebox: %(message)s")
    asyncio.run(daemon.serve(configuration))


def status(
    connect: flags.Connect = None,
    key: flags.Key = None,
    json: flags.Json = False,
    prometheus: Annotated[bool, Option("--prometheus", help="Print Prometheus text.")] = False,
) -> None:
    """Show the daemon's backend, queue, speed and last error."""
    from appliance.cli import status_text
    from appliance.client import Client

    found = Client(flags.boxes(connect, key), patience=0).status(deadline=STATUS_SECONDS)
    if json:
        print(msgspec.json.format(msgspec.json.encode(found)).decode())
    else:
        print(*(status_text.prometheus if prometheus else status_text.plain)(found), sep="\n")

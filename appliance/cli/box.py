"""Commands that run the box and look after it."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from typer import Option

from appliance.cli import flags
from appliance.errors import BadOptionsError
from appliance.protocol.endpoints import DEFAULT_ENDPOINT
from appliance.service.errors import ConfigurationError, SelfTestFailedError

STATUS_SECONDS = 10.0


def serve(
    bundle: flags.BundleFlag = None,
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

    from appliance.configuration import SITE_FILE

    flags.require_extra("runtime")
    from appliance.service import daemon

    configuration = flags.configure(config, bundle, state)
    configuration.server.bind = bind or configuration.server.bind
    logging.basicConfig(level=logging.INFO, format="pagebox: %(message)s")
    try:
        asyncio.run(daemon.serve(configuration))
    except BadOptionsError as error:  # only the worker knows the bundle and the field profiles
        raise ConfigurationError(f"{config or SITE_FILE}: under [options]: {error}") from error


def status(
    connect: flags.Connect = None,
    key: flags.KeyFlag = None,
    json: flags.Json = False,
    prometheus: Annotated[bool, Option("--prometheus", help="Print Prometheus text.")] = False,
    config: flags.Config = None,
) -> None:
    """Show the daemon's backend, queue, speed and last error."""
    from appliance.client import Client, status_text

    client = Client(flags.list_boxes(connect, key, config), patience=0)
    found = client.status(deadline=STATUS_SECONDS)
    if json:
        print(msgspec.json.format(msgspec.json.encode(found)).decode())
    else:
        print(
            *(status_text.format_prometheus if prometheus else status_text.format_plain)(found),
            sep="\n",
        )


def selftest(
    connect: flags.Connect = None,
    key: flags.KeyFlag = None,
    bundle: flags.BundleFlag = None,
    json: flags.Json = False,
    via: Annotated[
        Literal["auto", "daemon", "process"],
        Option(help="Where the known pages are read; auto is the daemon, if one runs."),
    ] = "auto",
    sheet: Annotated[
        Path | None, Option(metavar="FILE.pdf", help="Only write the test sheet, for printing.")
    ] = None,
    scan: Annotated[
        Path | None, Option(metavar="FILE", help="Also judge this scan of the test sheet.")
    ] = None,
    support: Annotated[
        Path | None,
        Option(metavar="FILE.json", help="Also write a support file, which holds no document."),
    ] = None,
    config: flags.Config = None,
) -> None:
    """Check the machine and the bundle, and read known pages."""
    flags.require_extra("runtime")
    import asyncio

    from appliance.client import AsyncClient
    from appliance.selftest.run import SelfTest
    from appliance.selftest.sheet import write_sheet
    from appliance.selftest.support import write_support_file

    configuration = flags.configure(config, bundle)
    if sheet:
        write_sheet(Path(configuration.paths.bundle), sheet)
        print(f"Print {sheet} on A4 or Letter, scan it, and run `pagebox selftest --scan FILE`.")
        return
    client = AsyncClient(flags.list_boxes(connect, key, config), patience=0)
    test = SelfTest(configuration, client, lambda found: None if json else print(found, flush=True))
    report = asyncio.run(test.run(via, scan, bundle_named=bundle is not None))
    if json:
        print(msgspec.json.format(msgspec.json.encode(report)).decode())
    if support:
        write_support_file(support, report, configuration, test.status)
    if failed := [found.name for found in report.checks if found.status == "FAIL"]:
        raise SelfTestFailedError(f"the self-test failed: {', '.join(failed)}")


def review(
    connect: flags.Connect = None,
    key: flags.KeyFlag = None,
    port: Annotated[int, Option(min=0, max=65535, help="On this machine; 0 takes any.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    config: flags.Config = None,
) -> None:
    """Correct, approve or reject held documents, in a web page served to this machine only."""
    import signal
    import threading
    import webbrowser

    from appliance.client import Client
    from appliance.protocol.messages import ListHeld
    from appliance.web.review.site import ReviewSite

    client = Client(flags.list_boxes(connect, key, config)[0], patience=0)
    client.request(ListHeld(1))  # so that a wrong key or address is said here, in one line
    with ReviewSite(client, port) as site:
        print(site.url, flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[site.url], daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            site.serve_forever()
        finally:
            site.release_documents()

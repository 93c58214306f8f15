"""`pagebox parse` and `pagebox send`: the same flags and output, with or without a daemon."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Exit, Option

from appliance import render
from appliance.cli import flags
from appliance.errors import BadOptionsError
from appliance.options import Options

if TYPE_CHECKING:
    from appliance.batch.run import AskFingerprints, AskRevision, FileReader

Files = Annotated[list[Path], Argument(metavar="FILE", help="Images, PDFs, or folders of them.")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Write a.png to DIR/a.png.json, not to standard output."),
]
Format = Annotated[render.Format, Option(help="The form of the result.")]
RunningHeads = Annotated[
    bool, Option(help="Keep running heads and page numbers in md, txt and chunks.")
]

Given = dict[str, Any]  # the options that a command line sets, under their names on the wire
OPTION_FLAGS: dict[str, dict[str, Any]] = {
    "engine": {"help": "[default: fast, if the bundle allows]"},
    "as": {"help": "What the image shows. [default: page]"},
    "formulas": {"help": "Which formulas become LaTeX. [default: display]"},
    "unirec": {"help": "What the bundle's UniRec reads again. [default: off]"},
    "fields": {"metavar": "PROFILE", "help": "Extract fields: invoice, receipt, contract, ..."},
    "split": {"help": "Find the documents in a stack, and the kind and fields of each."},
    "locale": {"metavar": "LOCALE", "help": "How dates and amounts read, as in en_GB."},
    "error_rate": {
        "metavar": "SHARE",
        "help": "The share of `ok` fields that may be wrong. [default: 0.01]",
    },
    "explain": {"help": "Say why each field's value was chosen."},
    "password": {"envvar": "PAGEBOX_PASSWORD", "help": "Opens a locked PDF."},
    "rotation": {
        "metavar": "0|90|180|270",
        "help": "The clockwise turn that makes pages upright. [default: detect]",
    },
}


def add_option_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each of a job's options, in place of its parameter `given`."""
    declared = msgspec.structs.fields(Options)

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        values = {field.encode_name: arguments.pop(field.name) for field in declared}
        command({name: value for name, value in values.items() if value is not None}, **arguments)

    _, *parameters = signature(command).parameters.values()
    for field in declared:
        # Typer's choices are only text, and it knows nothing of msgspec's bounds.
        kind = {"rotation": int, "error_rate": float}.get(field.name, field.type)
        name = field.encode_name.replace("_", "-")
        spelt = f"--{name}/--no-{name}" if kind is bool else f"--{name}"  # a site may switch it on
        flag = Option(spelt, **OPTION_FLAGS[field.encode_name])
        annotation = Annotated[kind | None, flag]  # type: ignore[valid-type]
        parameters.append(
            Parameter(field.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    with_flags.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


@add_option_flags
def parse(
    given: Given,
    files: Files,
    bundle: flags.BundleFlag = None,
    out: Out = None,
    format: Format = "json",
    running_heads: RunningHeads = True,
    suppliers: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Your suppliers, which settle the names.")
    ] = None,
    config: flags.Config = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Share the files out over this Ray cluster.")
    ] = None,
) -> None:
    """Read files on this machine, with no daemon."""
    from appliance.batch.local import local_fingerprints, read_locally

    flags.require_extra("runtime")
    configuration = flags.configure(config, bundle)
    if own_profile := given.get("fields", "").endswith(".toml"):
        from appliance.fields import use_profile_file

        given["fields"] = use_profile_file(Path(given["fields"]))
    chosen = configuration.job_options(given)
    if suppliers:
        if not chosen.wants_fields:
            raise BadOptionsError("--suppliers needs --fields, such as --fields invoice")
        configuration.paths.suppliers = str(suppliers.resolve())
    reader = partial(read_locally, configuration, chosen)
    if ray:
        flags.require_extra("ray")
        if not out or own_profile:
            raise BadOptionsError("--ray needs --out, and takes a field profile by its name only")
        from appliance.batch.cluster import read_on_cluster

        reader = partial(read_on_cluster, ray, configuration, chosen)
    ask = partial(local_fingerprints, configuration)
    _run(files, reader, ask, out, format, running_heads, msgspec.to_builtins(chosen))


@add_option_flags
def send(
    given: Given,
    files: Files,
    connect: flags.Connect = None,
    key: flags.KeyFlag = None,
    out: Out = None,
    format: Format = "json",
    running_heads: RunningHeads = True,
    deadline: flags.Deadline = None,
    wait: flags.Wait = 15,
    config: flags.Config = None,
) -> None:
    """Have a daemon read files."""
    from appliance.batch.remote import RemoteReader
    from appliance.client import AsyncClient

    client = AsyncClient(flags.list_boxes(connect, key, config), patience=wait)
    box = RemoteReader(client, given, deadline)
    how = (out, format, running_heads, given)
    _run(files, box.read_all, box.ask_fingerprints, *how, box.ask_revision)


def _run(
    files: list[Path],
    reader: "FileReader",
    ask: "AskFingerprints",
    out: Path | None,
    format: render.Format,
    running_heads: bool,
    given: Given,
    ask_revision: "AskRevision | None" = None,
) -> None:
    import asyncio
    import signal

    from appliance.batch.run import Destination, run

    # Like Ctrl-C, so that jobs on a box are cancelled and a folder's table is written.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    destination = Destination(out, format, given.get("password"), running_heads)
    raise Exit(asyncio.run(run(files, reader, destination, given, ask, ask_revision)))

"""`pagebox parse` and `pagebox send`: the same flags and output, with or without a daemon."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Exit, Option

from appliance import options, render
from appliance.cli import flags
from appliance.errors import BadOptionsError

if TYPE_CHECKING:
    from appliance.backlog.run import Reader

Files = Annotated[list[Path], Argument(metavar="FILE", help="Images, PDFs, or folders of them.")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Write a.png to DIR/a.png.json, not to standard output."),
]
Format = Annotated[render.Format, Option(help="The form of the result.")]
Engine = Annotated[options.Engine | None, Option(help="[default: fast, if the bundle allows]")]
Subject = Annotated[
    options.Subject | None, Option("--as", help="What the image shows. [default: page]")
]
Formulas = Annotated[
    options.Formulas | None, Option(help="Which formulas become LaTeX. [default: display]")
]
Fields = Annotated[
    str | None, Option(metavar="PROFILE", help="Extract fields: invoice, receipt, contract, ...")
]
Locale = Annotated[
    str | None,
    Option("--locale", metavar="LOCALE", help="How dates and amounts read, as in en_GB."),
]
Password = Annotated[str | None, Option(envvar="PAGEBOX_PASSWORD", help="Opens a locked PDF.")]
Rotation = Annotated[
    int | None,
    Option(
        metavar="0|90|180|270",
        help="The clockwise turn that makes pages upright. [default: detect]",
    ),
]


def parse(
    files: Files,
    bundle: flags.Bundle = None,
    out: Out = None,
    format: Format = "json",
    engine: Engine = None,
    subject: Subject = None,
    formulas: Formulas = None,
    fields: Fields = None,
    locale: Locale = None,
    password: Password = None,
    rotation: Rotation = None,
    config: flags.Config = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Share the files out over this Ray cluster.")
    ] = None,
) -> None:
    """Read files on this machine, with no daemon."""
    given = _given(locals())
    from appliance.backlog.local import read_locally

    flags.require_extra("runtime")
    configuration = flags.configure(config, bundle)
    if fields and fields.endswith(".toml"):
        from appliance.fields import use_profile_file

        given["fields"] = use_profile_file(Path(fields))
    chosen = configuration.job_options(given)
    reader = partial(read_locally, configuration, chosen)
    if ray:
        flags.require_extra("ray")
        if not out or (fields or "").endswith(".toml"):
            raise BadOptionsError("--ray needs --out, and takes a field profile by its name only")
        from appliance.backlog.cluster import read_on_cluster

        reader = partial(read_on_cluster, ray, configuration, chosen)
    _run(files, reader, out, format, msgspec.to_builtins(chosen))


def send(
    files: Files,
    connect: flags.Connect = None,
    key: flags.Key = None,
    out: Out = None,
    format: Format = "json",
    engine: Engine = None,
    subject: Subject = None,
    formulas: Formulas = None,
    fields: Fields = None,
    locale: Locale = None,
    password: Password = None,
    rotation: Rotation = None,
    deadline: Annotated[
        float | None,
        Option(metavar="SECONDS", min=0.001, max=1e9, help="Give a file up after this long."),
    ] = None,
    wait: Annotated[
        float, Option(metavar="SECONDS", min=0, help="How long the daemon may be out of reach.")
    ] = 15,
) -> None:
    """Have a daemon read files."""
    given = _given(locals())
    from appliance.backlog.remote import read_remotely
    from appliance.client import AsyncClient

    client = AsyncClient(flags.boxes(connect, key), patience=wait)
    _run(files, partial(read_remotely, client, given, deadline), out, format, given)


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    """The flags that are a job's options, under their names on the wire."""
    declared = msgspec.structs.fields(options.Options)
    return {f.encode_name: arguments[f.name] for f in declared if arguments[f.name] is not None}


def _run(
    files: list[Path],
    reader: "Reader",
    out: Path | None,
    format: render.Format,
    given: dict[str, Any],
) -> None:
    import asyncio

    from appliance.backlog.run import Destination, run

    raise Exit(
        asyncio.run(run(files, reader, Destination(out, format, given.get("password")), given))
    )

"""Flags that several commands share."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from appliance.errors import BadOptionsError
from appliance.protocol.endpoints import DEFAULT_ENDPOINT, is_local
from appliance.service.errors import MissingExtraError

if TYPE_CHECKING:
    from appliance.client import Box
    from appliance.configuration import Configuration

MODULES_OF_EXTRAS = {
    "runtime": ("cv2", "psutil", "pymupdf"),
    "gpu": ("cv2", "tensorrt"),
    "web": ("starlette", "uvicorn", "httptools", "python_multipart"),
    "ray": ("ray", "pyarrow"),
}

Config = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        envvar="PAGEBOX_CONFIG",
        help="The configuration. [default: /etc/pagebox/pagebox.toml, if it exists]",
    ),
]
BundleFlag = Annotated[
    Path | None, Option(metavar="DIR", help="The model bundle. [default: build/bundle]")
]
State = Annotated[
    Path | None,
    Option(metavar="DIR", help="Jobs, keys and caches. [default: ~/.local/state/pagebox]"),
]
Connect = Annotated[
    list[str] | None,
    Option(
        metavar="ENDPOINT",
        envvar="PAGEBOX_CONNECT",
        help="The daemon; repeat it to name spares. "
        f"[default: as configured, or {DEFAULT_ENDPOINT}]",
    ),
]
KeyFlag = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        envvar="PAGEBOX_KEY",
        help="The file from `pagebox keys create`, one for each --connect.",
    ),
]
Deadline = Annotated[
    float | None,
    Option(metavar="SECONDS", min=0.001, max=1e9, help="Give a file up after this long."),
]
Wait = Annotated[
    float, Option(metavar="SECONDS", min=0, help="How long the daemon may be out of reach.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def require_extra(extra: str) -> None:
    if not all(map(find_spec, MODULES_OF_EXTRAS[extra])):
        raise MissingExtraError(
            f"this needs the `{extra}` extra: in the source folder, run pip install '.[{extra}]'"
        )


def configure(
    config: Path | None, bundle: Path | None = None, state: Path | None = None
) -> "Configuration":
    from appliance.configuration import load_configuration

    configuration = load_configuration(config)
    if bundle:
        configuration.paths.bundle = str(bundle)
    if state:
        configuration.paths.state = str(state)
    return configuration


def list_boxes(
    connect: list[str] | None, keys: list[Path] | None, config: Path | None
) -> "list[Box]":
    """Unless told otherwise, the daemon that this machine is configured to run."""
    from appliance.client import Box

    endpoints = connect or [next(filter(is_local, configure(config).server.bind), DEFAULT_ENDPOINT)]
    if not keys:
        return [Box(endpoint) for endpoint in endpoints]
    if len(keys) != len(endpoints):
        raise BadOptionsError("give one --key for each --connect, in the same order")
    return list(map(Box, endpoints, keys))

"""The configuration file. firmware_config/default.toml explains every key."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.protocol.endpoints import DEFAULT_ENDPOINT, check_endpoint
from appliance.protocol.limits import MAX_FILE_BYTES
from appliance.service.errors import ConfigurationError

SITE_FILE = Path("/etc/pagebox/pagebox.toml")
MEGABYTE = 1 << 20

Positive = Annotated[float, Meta(gt=0, le=1e9)]

# What to write, where a value of another type stands.
HOW_TO_WRITE: dict[type, str] = {
    msgspec.inspect.BoolType: "true or false, without quotes",
    msgspec.inspect.IntType: "a whole number, without quotes or a unit",
    msgspec.inspect.FloatType: "a number, without quotes or a unit",
    msgspec.inspect.StrType: "text in quotes",
    msgspec.inspect.ListType: f'a list such as ["{DEFAULT_ENDPOINT}"]',
    msgspec.inspect.StructType: "a [section]",
}


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path(default).expanduser()) / "pagebox"


def user_cache() -> Path:
    """Where `pagebox parse` keeps compiled graphs and TensorRT engines."""
    return _user_folder("XDG_CACHE_HOME", "~/.cache")


class PathSettings(Struct, forbid_unknown_fields=True):
    bundle: str = "build/bundle"
    state: str = field(
        default_factory=lambda: str(_user_folder("XDG_STATE_HOME", "~/.local/state"))
    )
    keys: str = ""  # empty: `keys` in the state folder
    fields: str = ""  # empty: where appliance.fields looks by itself


class ServerSettings(Struct, forbid_unknown_fields=True):
    bind: Annotated[list[str], Meta(min_length=1)] = field(
        default_factory=lambda: [DEFAULT_ENDPOINT]
    )
    keys_on_loopback: bool = False


class WorkerSettings(Struct, forbid_unknown_fields=True):
    backend: Literal["auto", "trt", "ov", "onnx"] = "auto"
    threads: Annotated[int, Meta(ge=0, le=1024)] = 0
    pages_in_flight: Annotated[int, Meta(ge=1, le=16)] = 2
    page_seconds: Positive = 180
    memory_mb: Positive = 1900
    pipeline: str = "appliance.service.bundle_pipeline:BundlePipeline"


class QueueSettings(Struct, forbid_unknown_fields=True):
    max_file_mb: Annotated[float, Meta(gt=0, le=MAX_FILE_BYTES // MEGABYTE)] = 1024
    max_queue_mb: Positive = 4096
    max_jobs: Annotated[int, Meta(ge=2)] = 1000
    reserve_disk_mb: Annotated[float, Meta(ge=0)] = 200
    keep_results_days: Positive = 7
    stack_idle_hours: Positive = 24


class ReviewSettings(Struct, forbid_unknown_fields=True):
    enabled: bool = False
    keep_hours: Positive = 72
    max_pages: Annotated[int, Meta(ge=1)] = 1000


class Configuration(Struct, forbid_unknown_fields=True):
    version: Literal[1] = 1
    paths: PathSettings = field(default_factory=PathSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    worker: WorkerSettings = field(default_factory=WorkerSettings)
    queue: QueueSettings = field(default_factory=QueueSettings)
    review: ReviewSettings = field(default_factory=ReviewSettings)
    options: Options = field(default_factory=Options)

    @property
    def keys_folder(self) -> Path:
        return Path(self.paths.keys or Path(self.paths.state) / "keys")

    @property
    def cache_folder(self) -> Path:
        """Where the daemon keeps compiled graphs and TensorRT engines."""
        return Path(self.paths.state) / "cache"

    @property
    def templates_folder(self) -> Path:
        return Path(self.paths.state) / "templates"

    def job_options(self, given: Mapping[str, object]) -> Options:
        """A job's own options, over the site's."""
        try:
            return msgspec.convert({**msgspec.to_builtins(self.options), **given}, Options)
        except msgspec.ValidationError as error:
            raise BadOptionsError(f"bad options: {_explain(error, Options)}") from error


def load_configuration(path: Path | None = None) -> Configuration:
    """Read `path`, or else the site's file if there is one."""
    if path is None:
        return load_configuration(SITE_FILE) if SITE_FILE.exists() else Configuration()
    try:
        table = tomllib.loads(text := _decode(path.read_bytes()))
        configuration = msgspec.convert(table, Configuration)
        for endpoint in configuration.server.bind:
            check_endpoint(endpoint)
    except ConfigurationError as error:
        raise ConfigurationError(f"{path}: `server.bind`: {error}") from error
    except OSError as error:
        raise ConfigurationError(f"cannot read {path}: {error.strerror}") from error
    except msgspec.ValidationError as error:
        raise ConfigurationError(f"{path}: {_explain(error, Configuration)}") from error
    except UnicodeDecodeError as error:
        raise ConfigurationError(f"{path} is not UTF-8: save it with that encoding") from error
    except tomllib.TOMLDecodeError as error:
        raise ConfigurationError(
            f"{path} is not valid TOML: {_explain_toml(error, text)}"
        ) from error
    for key, value in table.get("paths", {}).items():
        if value:
            place = os.path.expanduser(value)  # noqa: PTH111  (Path's raises for an unknown user)
            setattr(configuration.paths, key, str(path.resolve().parent / place))
    return configuration


def _decode(content: bytes) -> str:
    """Notepad writes a byte-order mark, and its "Unicode" is UTF-16."""
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")


def _explain_toml(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Name the line's key, but not its value, which may be a password."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    if not (key := re.match(r"\s*([\w.]+)\s*=", line)):
        return str(error)
    if "overwrite" in str(error):
        return f"{error}. `{key[1]}` is set twice"
    return (
        f"{error}. For `{key[1]}`, write text in straight quotes, paths with /, "
        "and true or false in lower case"
    )


def _describe_keys(kind: Any, prefix: str = "") -> dict[str, Any]:
    """The type of every key, by its dotted name."""
    keys = {}
    for entry in kind.fields:
        keys[prefix + entry.encode_name] = entry.type
        if isinstance(entry.type, msgspec.inspect.StructType):
            keys |= _describe_keys(entry.type, f"{prefix}{entry.encode_name}.")
    return keys


def _explain(error: msgspec.ValidationError, kind: type[Struct]) -> str:
    """Name the key that msgspec refused, and what was probably meant."""
    keys = _describe_keys(msgspec.inspect.type_info(kind))
    problem, _, place = str(error).partition(" - at `$.")
    key = place.rstrip("`").partition("[")[0]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        name = unknown[1][:60]
        by_last_part = {known.rpartition(".")[2]: known for known in keys}
        if near := difflib.get_close_matches(name.lower(), by_last_part, 1):
            advice = f"did you mean `{by_last_part[near[0]]}`?"
        else:
            siblings = [
                last for last, known in by_last_part.items() if known.rpartition(".")[0] == key
            ]
            advice = f"the keys there are {', '.join(siblings)}"
        return f"unknown key `{f'{key}.{name}'.lstrip('.')}`: {advice}"
    expected = keys.get(key)
    for member in getattr(expected, "types", [expected]):
        if isinstance(member, msgspec.inspect.LiteralType):
            return f"`{key}` must be one of {', '.join(map(repr, member.values))}"
        if ", got `" in problem and type(member) in HOW_TO_WRITE:
            return f"`{key}` must be {HOW_TO_WRITE[type(member)]}"
    return f"bad value for `{key}`: {problem[:1].lower()}{problem[1:200]}"

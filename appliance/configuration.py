"""The configuration file. firmware_config/default.toml explains every key."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.protocol.endpoints import DEFAULT_ENDPOINT, check_endpoint
from appliance.protocol.limits import MAX_FILE_BYTES, PIECE_BYTES
from appliance.service.errors import ConfigurationError
from appliance.toml_files import Table, convert_table, read_toml

SITE_FILE = Path("/etc/pagebox/pagebox.toml")
MEGABYTE = 1 << 20

Positive = Annotated[float, Meta(gt=0, le=1e9)]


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
    suppliers: str = ""  # a CSV file


class ServerSettings(Struct, forbid_unknown_fields=True):
    bind: Annotated[list[str], Meta(min_length=1)] = field(
        default_factory=lambda: [DEFAULT_ENDPOINT]
    )
    keys_on_loopback: bool = False
    max_connections: Annotated[int, Meta(ge=1)] = 1000
    max_frame_mb: Annotated[
        float, Meta(ge=PIECE_BYTES // MEGABYTE, le=MAX_FILE_BYTES // MEGABYTE)
    ] = 1024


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
    learn_layouts: bool = False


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
    def tokens_folder(self) -> Path:
        return self.keys_folder / "tokens"

    @property
    def cache_folder(self) -> Path:
        """Where the daemon keeps compiled graphs and TensorRT engines."""
        return Path(self.paths.state) / "cache"

    @property
    def templates_folder(self) -> Path:
        return Path(self.paths.state) / "templates"

    @property
    def layouts_folder(self) -> Path:
        return Path(self.paths.state) / "layouts"

    def job_options(self, given: Mapping[str, object]) -> Options:
        """A job's own options, over the site's."""
        table = {**msgspec.to_builtins(self.options), **given}
        return convert_table(table, Options, BadOptionsError, "bad options")


def load_configuration(path: Path | None = None) -> Configuration:
    """Read `path`, or else the site's file if there is one."""
    if path is None:
        return load_configuration(SITE_FILE) if SITE_FILE.exists() else Configuration()
    table = read_toml(path, Table, ConfigurationError)
    configuration = convert_table(table, Configuration, ConfigurationError, f"{path} is not valid")
    try:
        for endpoint in configuration.server.bind:
            check_endpoint(endpoint)
    except ConfigurationError as error:
        raise ConfigurationError(f"{path}: `server.bind`: {error}") from error
    for key, value in table.get("paths", {}).items():
        if value:
            place = os.path.expanduser(value)  # noqa: PTH111  (Path's raises for an unknown user)
            setattr(configuration.paths, key, str(path.resolve().parent / place))
    return configuration

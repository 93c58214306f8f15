"""The options of a watched file: the command line's, then those of each folder above the file."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from appliance import render
from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.toml_files import Table, convert_table, read_toml

SETTINGS_NAME = "pagebox.toml"


class FolderSettings(msgspec.Struct, frozen=True):
    format: render.Format = "json"
    running_heads: bool = True
    options: dict[str, Any] = {}


class _SettingsFile(Options, frozen=True):
    version: Literal[1] = 1
    format: render.Format = "json"
    running_heads: bool = True


def find_settings(inbox: Path, name: Path, given: FolderSettings) -> FolderSettings:
    table = {"format": given.format, "running_heads": given.running_heads, **given.options}
    for folder in reversed(name.parents):
        if (path := inbox / folder / SETTINGS_NAME).exists():
            own = read_toml(path, Table)
            convert_table(own, _SettingsFile, BadOptionsError, f"{path} is not valid")
            table |= own
    table.pop("version", None)
    return FolderSettings(table.pop("format"), table.pop("running_heads"), table)

"""Enrolled forms, one file each. Only `add` writes here: reading a page never does."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from appliance.document import Line
from appliance.errors import BadOptionsError, DamagedFileError
from appliance.templates.zones import Zone
from backends.atomic_files import write_whole

_SUFFIX = ".template"
_NAME = re.compile(r"\w[\w.-]{0,63}")


class Template(msgspec.Struct):
    version: Literal[1, 2]  # the first also held the blank's layout
    image: bytes  # the blank form, upright, as a grey PNG
    lines: list[Line]  # its print, placed on that image
    reusable: list[bool]  # for each line: whether an intact copy need not be read
    zones: list[Zone] = []  # placed on the image too


class TemplateStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def stamps(self) -> dict[str, int]:
        """Each template's name, and a number that changes when it does."""
        stamps = {}
        for path in sorted(self._folder.glob(f"*{_SUFFIX}")):
            with suppress(FileNotFoundError):  # removed just now, which must not fail a page
                stamps[path.stem] = path.stat().st_mtime_ns
        return stamps

    def add(self, name: str, template: Template) -> None:
        write_whole(self.path_of(name), msgspec.msgpack.encode(template))

    def load(self, name: str) -> Template:
        try:
            return msgspec.msgpack.decode(self.path_of(name).read_bytes(), type=Template)
        except (OSError, msgspec.DecodeError) as error:
            raise DamagedFileError(f"the template {name} cannot be used; add it again") from error

    def remove(self, name: str) -> None:
        if name not in self.stamps():
            raise BadOptionsError(f"there is no template {name!r}")
        self.path_of(name).unlink()

    def path_of(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise BadOptionsError("a template's name is up to 64 letters, digits, '.', '-' or '_'")
        return self._folder / f"{name}{_SUFFIX}"

"""Enrolled forms, one file each. Only `add` writes here: reading a page never does."""

import re
from pathlib import Path
from typing import Literal

import cv2
import msgspec
import numpy as np

from appliance.document import BlockType, Line
from appliance.errors import BadOptionsError, DamagedFileError
from appliance.intake.scan import Pixels

_SUFFIX = ".template"
_NAME = re.compile(r"\w[\w.-]{0,63}")


class Layout(msgspec.Struct):
    kinds: list[BlockType]  # of each printed line
    groups: list[list[int]]  # the lines of each block
    pictures: bytes  # where they are, as a PNG over the whole page


class Template(msgspec.Struct):
    version: Literal[1]
    image: bytes  # the blank form, upright, as a grey PNG
    lines: list[Line]  # its print, placed on that image
    reusable: list[bool]  # for each line: whether an intact copy need not be read
    layout: Layout


def as_png(grey: Pixels) -> bytes:
    return cv2.imencode(".png", grey)[1].tobytes()


def from_png(data: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)


class TemplateStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def stamps(self) -> dict[str, int]:
        """Each template's name, and a number that changes when it does."""
        paths = sorted(self._folder.glob(f"*{_SUFFIX}"))
        return {path.stem: path.stat().st_mtime_ns for path in paths}

    def add(self, name: str, template: Template) -> None:
        path = self.path_of(name)
        self._folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".partial")
        unfinished.write_bytes(msgspec.msgpack.encode(template))
        unfinished.replace(path)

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

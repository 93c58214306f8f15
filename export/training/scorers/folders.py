"""Labelled folders: files, a truth.jsonl that describes them, and a cache of their read pages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import msgspec

from appliance import pipeline
from appliance.document import Page
from appliance.models.loader import Models
from appliance.options import Options
from appliance.toml_files import decode_text
from backends.atomic_files import write_whole
from backends.bundle import Bundle, describe_file
from backends.errors import PageboxError
from backends.selection import open_backend
from export.training.errors import LabelError


class LabelledFile(msgspec.Struct):
    """One line of truth.jsonl. Each training adds the keys that it needs."""

    file: str


class _ReadPages(msgspec.Struct):
    pages: list[Page]


Record = TypeVar("Record", bound=LabelledFile)


@dataclass
class FolderReader:
    """Keeps FOLDER/FILE as CACHE/FOLDER/FILE.json, where `pagebox parse --out` may put it too."""

    cache: Path
    bundle: Path | None = None  # needed only for files that the cache lacks
    left_out: frozenset[str] = frozenset()  # names of files

    def read(self, folder: Path, kind: type[Record]) -> Iterator[tuple[Record, list[Page]]]:
        for record in self.records(folder, kind):
            path = folder / record.file
            name = Path(folder.resolve().name, f"{record.file}.json")
            stored = self.fetch(name, path, partial(self._read_pages, path))
            yield record, msgspec.json.decode(stored, type=_ReadPages).pages

    def records(self, folder: Path, kind: type[Record]) -> list[Record]:
        truth, records = folder / "truth.jsonl", []
        for number, line in enumerate(read_lines(truth), 1):
            try:
                records += [msgspec.json.decode(line, type=kind)] if line else []
            except msgspec.DecodeError as error:
                raise LabelError(f"line {number} of {truth} is not valid: {error}") from error
        return [record for record in records if record.file not in self.left_out]

    def fetch(self, name: Path, source: Path | None, read: Callable[[], bytes]) -> bytes:
        """What `read` gives, unless that is kept from the same file and the same bundle.

        What others have put in the cache has no stamp, and is taken as it is.
        """
        stored, stamp = self.cache / name, self.cache / f"{name}.stamp"
        if stored.exists() and not stamp.exists():
            return stored.read_bytes()
        origin = f"{describe_file(source).sha256 if source else ''} {self._fingerprint}"
        if not (stored.exists() and stamp.read_text().startswith(origin)):
            content = read()
            stored.unlink(missing_ok=True)
            write_whole(stamp, origin.encode())
            write_whole(stored, content)
        return stored.read_bytes()

    @cached_property
    def models(self) -> Models:
        if self.bundle is None:
            raise LabelError(f"give --bundle, to read the pages that {self.cache} lacks")
        bundle = Bundle.open(self.bundle)
        target = min(bundle.targets, key=["ov", "onnx", "trt"].index)  # the GPU may be training
        return Models(open_backend(bundle, target, threads=1))

    @cached_property
    def _fingerprint(self) -> str:
        """With no bundle it is empty, and so matches the stamp of any."""
        return Bundle.open(self.bundle).fingerprint if self.bundle else ""

    def _read_pages(self, path: Path) -> bytes:
        options = Options(formulas="off")
        try:
            indices = range(pipeline.count_pages(path, options))
        except PageboxError as error:
            raise LabelError(f"{path}: {error}") from error
        pages = [pipeline.read_page(self.models, path, index, options) for index in indices]
        return msgspec.json.encode(_ReadPages(pages))


def read_lines(path: Path) -> list[str]:
    """As any editor saves them."""
    try:
        return [line.strip() for line in decode_text(path.read_bytes()).split("\n")]
    except UnicodeError as error:
        raise LabelError(f"{path} is not UTF-8: save it with that encoding") from error

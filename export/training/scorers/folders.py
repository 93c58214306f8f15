"""Labelled folders: files, a truth.jsonl that describes them, and a cache of their read pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from appliance import pipeline
from appliance.document import Page
from appliance.models.loader import Models
from appliance.options import Options
from backends.bundle import Bundle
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
            yield record, self._pages(folder, record.file)

    def records(self, folder: Path, kind: type[Record]) -> list[Record]:
        truth = folder / "truth.jsonl"
        try:
            records = msgspec.json.Decoder(kind).decode_lines(truth.read_bytes())
        except msgspec.DecodeError as error:
            raise LabelError(f"{truth} is not valid: {error}") from error
        return [record for record in records if record.file not in self.left_out]

    @cached_property
    def models(self) -> Models:
        if self.bundle is None:
            raise LabelError(f"{self.cache} lacks some of the files; give --bundle to read them")
        return Models(open_backend(Bundle.open(self.bundle), "ov", threads=1))

    def _pages(self, folder: Path, file: str) -> list[Page]:
        stored = self.cache / folder.resolve().name / f"{file}.json"
        if not stored.exists():
            path, options = folder / file, Options(formulas="off")
            indices = range(pipeline.count_pages(path, options))
            pages = [pipeline.read_page(self.models, path, index, options) for index in indices]
            stored.parent.mkdir(parents=True, exist_ok=True)
            stored.write_bytes(msgspec.json.encode(_ReadPages(pages)))
        return msgspec.json.decode(stored.read_bytes(), type=_ReadPages).pages

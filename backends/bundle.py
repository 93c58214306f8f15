"""The bundle: an immutable folder of graphs and their assets, described by a manifest."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from backends.errors import BundleDamagedError, BundleMissingError, BundleTooNewError

FORMAT_VERSION = 1
MANIFEST_NAME = "manifest.json"

Role = Literal["unified", "detector", "reader", "table", "formula"]
Target = Literal["ov", "onnx", "trt"]
Precision = Literal["float", "int8", "int4"]


class Variant(msgspec.Struct):
    """One graph, prepared for one runtime."""

    precision: Precision
    recipe: str
    files: list[str]  # relative to the bundle; the first is the one that the runtime opens


class GraphEntry(msgspec.Struct):
    variants: dict[Target, Variant]
    # The smallest, usual and largest shape of each input.
    shapes: dict[str, tuple[list[int], list[int], list[int]]] = {}


class ModelEntry(msgspec.Struct):
    family: str
    source: str
    revision: str
    licence: str
    settings: dict[str, Any]  # pre-processing and decoding, as the family's recogniser takes them
    assets: dict[str, str]  # tokenizer, alphabet and the like: name to file
    graphs: dict[str, GraphEntry]


class FileEntry(msgspec.Struct):
    size: int
    sha256: str


class Manifest(msgspec.Struct):
    format: int
    models: dict[Role, ModelEntry]
    files: dict[str, FileEntry]


class _Versioned(msgspec.Struct):
    format: int


def describe_file(path: Path) -> FileEntry:
    with path.open("rb") as stream:
        return FileEntry(path.stat().st_size, hashlib.file_digest(stream, "sha256").hexdigest())


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        """Read the manifest and see that its files are there. `verify` checks their content."""
        path = folder / MANIFEST_NAME
        if not path.is_file():
            raise BundleMissingError(
                f"no bundle in {folder}: build one with `pagebox-export --target ov`, "
                "or name its folder with --bundle"
            )
        text = path.read_bytes()
        try:
            version = msgspec.json.decode(text, type=_Versioned).format
            if version > FORMAT_VERSION:
                raise BundleTooNewError(
                    f"{folder} has bundle format {version}, and this release reads up to "
                    f"{FORMAT_VERSION}: upgrade Pagebox"
                )
            bundle = cls(folder.resolve(), msgspec.json.decode(text, type=Manifest))
        except msgspec.DecodeError as error:
            raise BundleDamagedError(f"{path} is damaged ({error}): copy it again") from error
        for name, entry in bundle.manifest.files.items():
            file = folder / name
            if not file.is_file() or file.stat().st_size != entry.size:
                raise BundleDamagedError(f"{file} is missing or cut short: copy the bundle again")
        return bundle

    @property
    def targets(self) -> set[Target]:
        """The runtimes for which every graph is present."""
        graphs = [g for model in self.manifest.models.values() for g in model.graphs.values()]
        return set.intersection(*(set(graph.variants) for graph in graphs))

    def verify(self) -> None:
        for name in self.manifest.files:
            self.checked_path(name)

    def checked_path(self, name: str) -> Path:
        path = self.folder / name
        if describe_file(path) != self.manifest.files[name]:
            raise BundleDamagedError(f"{path} does not match its hash: copy the bundle again")
        return path

    def asset(self, role: Role, name: str) -> Path:
        return self.checked_path(self.manifest.models[role].assets[name])

    def graph_file(self, role: Role, graph: str, target: Target) -> Path:
        variant = self.manifest.models[role].graphs[graph].variants[target]
        main_file, *_ = [self.checked_path(name) for name in variant.files]
        return main_file

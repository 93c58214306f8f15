"""The bundle: an immutable folder of graphs and their assets, described by a manifest."""

import contextlib
import hashlib
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from backends.errors import (
    BundleChangedError,
    BundleDamagedError,
    BundleMissingError,
    BundleTooNewError,
)

FORMAT_VERSION = 1
MANIFEST_NAME = "manifest.json"
ENGINES_FOLDER = "tensorrt"  # in a bundle that was exported beside a GPU, and in a box's cache

# A file changed within one tick of its clock keeps its times, and FAT's tick is two seconds.
SETTLED_SECONDS = 2

Role = Literal["unified", "detector", "reader", "table", "formula"]
Target = Literal["ov", "onnx", "trt"]
Precision = Literal["float", "int8", "int4"]

WITHOUT_LINE_MODELS = (
    "every page goes to the unified model, which is some twenty times slower, gives no lines or "
    "words, and is weak in Chinese"
)
LINE_MODEL_FLAGS = "--model detector=DIR --model reader=DIR"


class Variant(msgspec.Struct):
    """One graph, prepared for one runtime."""

    precision: Precision
    recipe: str
    files: list[str]  # relative to the bundle; the first is the one that the runtime opens
    known_answer: str | None = None  # a file of inputs, with the outputs that the gate saw
    bfloat16: bool = True  # whether a processor that can may compute the float parts so


class GraphEntry(msgspec.Struct):
    variants: dict[Target, Variant]
    # The smallest, usual and largest shape of each input.
    shapes: dict[str, tuple[list[int], list[int], list[int]]] = {}
    is_decoder: bool = False  # it keeps a key/value cache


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


class SelfTestPage(msgspec.Struct):
    """A generated page for the self-test, with what is printed on it."""

    file: str
    rotation: int  # the clockwise turn that makes it upright
    text: str  # everything but formulas, in reading order
    tables: list[list[list[str]]]  # of each table, the cells' text row by row
    formulas: list[str]


class ReportRow(msgspec.Struct):
    """What the exporter's gate measured for one recipe of one graph."""

    target: Target
    role: Role
    graph: str
    recipe: str
    precision: Precision
    size: int
    seconds: float  # for the gate's pages, on the workstation
    scores: dict[str, float]  # in percent
    float_seconds: float
    float_scores: dict[str, float]
    refusal: str | None = None  # None for the recipe that is in the bundle


class Manifest(msgspec.Struct):
    format: int
    models: dict[Role, ModelEntry]
    files: dict[str, FileEntry]
    samples: dict[str, SelfTestPage] = {}
    report: list[ReportRow] = []


class _Versioned(msgspec.Struct):
    format: int


def describe_file(path: Path) -> FileEntry:
    with path.open("rb") as stream:
        return FileEntry(path.stat().st_size, hashlib.file_digest(stream, "sha256").hexdigest())


def _times_of(path: Path) -> tuple[int, int]:
    """Of the last write, and of the last change of any kind."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_mtime_ns, status.st_ctime_ns


def _is_mapped(path: Path) -> bool:
    """A file that was deleted or replaced since is listed with a remark, and cannot change."""
    return b" %s\n" % bytes(path.resolve()) in Path("/proc/self/maps").read_bytes()


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    cache: Path | None = None  # where to remember the files that matched their hashes
    # The times of each file that was given out, from before it was checked.
    _times: dict[str, tuple[int, int]] = field(default_factory=dict, compare=False, repr=False)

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
    def fingerprint(self) -> str:
        """The same for every copy of the same models."""
        facts = msgspec.json.encode([self.manifest.models, self.manifest.files])
        return hashlib.sha256(facts).hexdigest()[:12]

    @property
    def targets(self) -> set[Target]:
        """The runtimes for which every graph is present."""
        graphs = [g for model in self.manifest.models.values() for g in model.graphs.values()]
        return set.intersection(*(set(graph.variants) for graph in graphs))

    def describe_lack(self) -> str:
        """Empty, unless the line models are missing: then what that costs, and how to get them."""
        if "detector" in self.manifest.models and "reader" in self.manifest.models:
            return ""
        return (
            f"the bundle has no detector and no reader, so {WITHOUT_LINE_MODELS}. Fetch them as "
            f"docs/export.md shows, and export again with {LINE_MODEL_FLAGS}"
        )

    def precisions(self, target: Target) -> dict[Role, str]:
        """For each role, its precision; `int8+int4` where its graphs differ."""
        return {
            role: "+".join(
                dict.fromkeys(graph.variants[target].precision for graph in model.graphs.values())
            )
            for role, model in self.manifest.models.items()
        }

    def verify(self) -> None:
        """Hash every file, whatever is remembered of it."""
        for name in self.manifest.files:
            self._check_hash(name)

    def checked_path(self, name: str) -> Path:
        """The path of a file that matches its hash, or did and has not been written since."""
        times, stamp = _times_of(self.folder / name), self._stamp(name)
        if not (stamp and stamp.exists()):
            self._check_hash(name)
            if stamp:
                with contextlib.suppress(OSError):  # a full or read-only cache costs only time
                    stamp.parent.mkdir(parents=True, exist_ok=True)
                    stamp.touch()
        self._times.setdefault(name, times)
        return self.folder / name

    def check_mapped_files(self) -> None:
        """Raise if a file that this process has mapped was written: its model changed with it."""
        for name, before in list(self._times.items()):
            path = self.folder / name
            if (now := _times_of(path)) == before:
                continue
            # A new link or mode moves only the second time, and so does a write that is hidden.
            if _is_mapped(path) and (
                now[0] != before[0] or describe_file(path) != self.manifest.files[name]
            ):
                raise BundleChangedError(f"{path} was written while its model was in use")
            self._times[name] = now

    def _check_hash(self, name: str) -> None:
        path = self.folder / name
        if not path.is_file() or describe_file(path) != self.manifest.files[name]:
            if stamp := self._stamp(name):
                stamp.unlink(missing_ok=True)
            raise BundleDamagedError(f"{path} does not match its hash: copy the bundle again")

    def _stamp(self, name: str) -> Path | None:
        """Named by the file's change time, which every write moves and no tool can set back."""
        path = self.folder / name
        if not (self.cache and path.is_file()):
            return None
        status = path.stat()
        if time.time() - status.st_ctime < SETTLED_SECONDS:
            return None
        identity = f"{status.st_dev}-{status.st_ino}-{status.st_size}-{status.st_ctime_ns}"
        return self.cache / "hashed" / f"{self.manifest.files[name].sha256}-{identity}"

    def asset(self, role: Role, name: str) -> Path:
        return self.checked_path(self.manifest.models[role].assets[name])

    def graph_file(self, role: Role, graph: str, target: Target) -> Path:
        variant = self.manifest.models[role].graphs[graph].variants[target]
        main_file, *_ = [self.checked_path(name) for name in variant.files]
        return main_file

"""Which files to read, and where each result goes."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from appliance.errors import BadOptionsError, UnreadableFileError

TABLE_NAME = "pagebox-summary.csv"


class BatchFile(NamedTuple):
    """Plain strings: on a tree of 100,000 files, `Path` objects would be most of the cost."""

    source: str
    name: str  # the source's path inside the folder given, or else its own name


def plan(inputs: Sequence[Path], out: Path | None, suffix: str) -> list[BatchFile]:
    items: list[BatchFile] = []
    for path in inputs:
        if not path.is_dir():
            items.append(BatchFile(str(path), path.name))
        elif out is None:
            raise BadOptionsError(f"{path} is a folder: say where its results go with --out")
        elif out.resolve() == path.resolve():
            raise BadOptionsError(
                f"results in {out} would be read as input next time: choose another --out"
            )
        else:
            items += _walk(str(path.resolve()), "", str(out.resolve()))
    if out:
        _refuse_collisions(items, out, suffix)
    return items


def _walk(folder: str, prefix: str, out: str) -> Iterator[BatchFile]:
    """Hidden files and the results are left out."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        if not prefix:
            raise UnreadableFileError(f"cannot list {folder}: {error.strerror}") from error
        yield BatchFile(folder, prefix[:-1])  # it fails like a bad file, and the others go on
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.path == out:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, f"{prefix}{entry.name}/", out)
        elif entry.is_file(follow_symlinks=False) or _leads_to_file_or_nowhere(entry.path):
            yield BatchFile(entry.path, prefix + entry.name)
        else:  # a linked folder may form a loop, and a pipe may never end
            print(
                f"pagebox: {entry.path}: left out, as a linked folder or no file", file=sys.stderr
            )


def _leads_to_file_or_nowhere(link: str) -> bool:
    return os.path.isfile(link) or not os.path.exists(link)  # noqa: PTH110, PTH113


def _refuse_collisions(items: list[BatchFile], out: Path, suffix: str) -> None:
    sources: dict[str, str] = {}
    for source, name in items:
        if name + suffix == TABLE_NAME:
            raise BadOptionsError(f"the result of {source} would replace the summary table")
        if name in sources:
            raise BadOptionsError(
                f"{sources[name]} and {source} would both be written to {out / name}{suffix}"
            )
        sources[name] = source
    for name, source in sources.items():
        other, target = sources.get(name + suffix), f"{out}/{name}{suffix}"
        if other and os.path.realpath(other) == os.path.realpath(target):
            raise BadOptionsError(f"the result of {source} would replace the input {other}")

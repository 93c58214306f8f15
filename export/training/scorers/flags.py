"""The flags that the commands of `pagebox-fit` share."""

from pathlib import Path
from typing import Annotated

import typer

from export.training.scorers.folders import FolderReader, read_lines

Folders = Annotated[
    list[Path] | None,
    typer.Argument(exists=True, file_okay=False, help="Folders of files, each with a truth.jsonl."),
]
Out = Annotated[Path, typer.Option(help="The folder for the weights.")]
Cache = Annotated[Path, typer.Option(help="Keeps read pages. Empty it after an upgrade.")]
BundleFolder = Annotated[Path | None, typer.Option(help="Reads the files that the cache lacks.")]
LeaveOut = Annotated[
    list[Path] | None, typer.Option(exists=True, help="A list of file names that are not used.")
]
Epochs = Annotated[int, typer.Option(min=1)]
Seed = Annotated[int, typer.Option(min=0)]
DEFAULT_CACHE = Path("build/read-pages")


def open_reader(cache: Path, bundle: Path | None, leave_out: list[Path] | None) -> FolderReader:
    names = (name for path in leave_out or () for name in read_lines(path))
    return FolderReader(cache, bundle, frozenset(names))

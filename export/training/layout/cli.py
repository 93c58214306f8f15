"""`pagebox-fit layout`: train the networks for blocks, reading order and table grids."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from export import progress
from export.training.scorers.flags import (
    DEFAULT_CACHE,
    BundleFolder,
    Cache,
    Folders,
    LeaveOut,
    Out,
    Seed,
    open_reader,
)


class NetworkName(StrEnum):
    LAYOUT = "layout"
    READING_ORDER = "reading_order"
    TABLE_GRID = "table_grid"


def train_layout(
    out: Out,
    folders: Folders = None,
    tagged: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A folder of tagged PDFs.")
    ] = None,
    pubtables: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="PubTables-1M's words and boxes, .jsonl.xz."
        ),
    ] = None,
    only: Annotated[list[NetworkName] | None, typer.Option(help="Default: all three.")] = None,
    pages: Annotated[int, typer.Option(min=1, help="How many are generated.")] = 30_000,
    steps: Annotated[int, typer.Option(min=1, help="For each network.")] = 4_000,
    seed: Seed = 0,
    cache: Cache = DEFAULT_CACHE,
    bundle: BundleFolder = None,
    leave_out: LeaveOut = None,
) -> None:
    """Train layout analysis, on generated pages and on any real ones whose blocks are labelled."""
    # Late, so that --help is answered at once.
    from export.synthetic.layouts import tables
    from export.training.layout import dataset, real
    from export.training.scorers.fitting import save_weights

    reader = open_reader(cache, bundle, leave_out)
    data = dataset.LayoutDataset(
        range(seed * pages, (seed + 1) * pages),
        tables.read_published(pubtables) if pubtables else [],
        list(real.read_tagged(tagged)) if tagged else [],
        [page for folder in folders or () for page in real.read_labelled(reader, folder)],
    )
    fits = {
        NetworkName.LAYOUT: data.fit_blocks,
        NetworkName.READING_ORDER: data.fit_order,
        NetworkName.TABLE_GRID: data.fit_grids,
    }
    for network in only or NetworkName:
        progress.say(f"Wrote {save_weights(out, network, fits[network](steps, seed))}")

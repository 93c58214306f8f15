"""`pagebox-train`: a recipe in, a checkpoint for the exporter out."""

import functools
import os
import signal
import threading
from pathlib import Path
from typing import Annotated, Literal

import typer

from backends.machine import usable_cores
from export import progress
from export.command import run_command
from export.training.recipe import read_recipe, shipped_names

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help=f"A TOML file, or {', '.join(shipped_names())}.")],
    out: Annotated[Path, typer.Option(help="The checkpoint's folder. Run again to resume.")],
    start: Annotated[
        str | None,
        typer.Option("--from", help="A hub name or folder, in place of the recipe's new model."),
    ] = None,
    labelled: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder of scans with their labels."),
    ] = None,
    device: Literal["cpu", "cuda"] = "cpu",
    threads: Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")] = None,
    workers: Annotated[int, typer.Option(min=0, help="Processes that draw the examples.")] = 0,
) -> None:
    """Train a formula model or a unified model."""
    plan = read_recipe(recipe)
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # without it, products are not repeatable
    os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", TRANSFORMERS_VERBOSITY="error")
    # Late, so that --help and a bad recipe are answered at once.
    import torch

    from export.checkpoints.sources import find_checkpoint
    from export.training import trainer

    torch.use_deterministic_algorithms(device == "cuda")
    torch.set_num_threads(threads or min(torch.get_num_threads(), usable_cores()))
    checkpoint = find_checkpoint(plan.role, start) if start else None
    request = trainer.TrainingRequest(plan, out, checkpoint, labelled, device, workers)
    trainer.train(request, lambda: _catch_signals().is_set())
    progress.say(f"Export it with: pagebox-export --target ov --model {plan.role}={out}")


@functools.cache
def _catch_signals() -> threading.Event:
    """From the first step on, a signal lets the step end and be saved. A second does not wait."""
    asked = threading.Event()

    def ask(number: int, _: object) -> None:
        asked.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, ask)
    return asked


def main() -> None:
    run_command("pagebox-train", app)


if __name__ == "__main__":
    main()

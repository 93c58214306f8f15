"""The output folder: all that resuming needs while the training runs, and then the checkpoint."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
import torch

from backends.atomic_files import DRAFT_SUFFIX, whole_file, write_whole
from export.errors import WouldReplaceError
from export.training.learner import Learner
from export.training.loop import Score
from export.training.recipe import TrainingRecipe

RECORD_NAME = "training.json"


class Record(msgspec.Struct):
    version: Literal[1]
    recipe: TrainingRecipe
    inputs: dict[str, str | None]  # digests of the first checkpoint and of the labelled folder
    scores: list[dict[str, Score]] = []  # for each finished stage, by source
    step: int = 0  # within the next stage
    finished: bool = False


class RunFolder:
    def __init__(self, path: Path, record: Record) -> None:
        self.path, self.record = path, record
        self._unfinished = path / ".unfinished"
        self._start, self._state = self._unfinished / "start", self._unfinished / "state.pt"

    def first_checkpoint(self, write: Callable[[Path], object]) -> Path:
        """Write the first checkpoint once, so that a resumed training has the same tokenizer."""
        if not self._state.exists():
            shutil.rmtree(self._start, ignore_errors=True)
            self._start.mkdir(parents=True)
            write(self._start)
        return self._start

    def resume(self, learner: Learner) -> list[dict[str, Any]]:
        """Put back the weights and the record that were saved last; gives the optimizers'."""
        if not self._state.exists():
            return []
        state = torch.load(self._state, map_location="cpu", weights_only=True)
        learner.model.load_state_dict(state["model"])
        self.record = msgspec.json.decode(state["record"], type=Record)
        return list(state["optimizers"])

    def save(self, learner: Learner, optimizers: list[dict[str, Any]]) -> None:
        record = msgspec.json.encode(self.record).decode()
        state = {"record": record, "model": learner.model.state_dict(), "optimizers": optimizers}
        with whole_file(self._state) as file:
            torch.save(state, file)
            self._write_record()

    def finish(self, learner: Learner) -> None:
        learner.save(self.path)
        os.sync()  # the state is the only other copy
        self.record.finished = True
        self._write_record()
        shutil.rmtree(self._unfinished)

    def claim(self) -> None:
        """Refuse a folder that holds anything but this same training."""
        advice = "remove it, or name another folder with --out"
        if all(p == self._unfinished or p.suffix == DRAFT_SUFFIX for p in self.path.iterdir()):
            return
        try:
            found = msgspec.json.decode((self.path / RECORD_NAME).read_bytes(), type=Record)
        except (OSError, msgspec.DecodeError) as error:
            raise WouldReplaceError(f"{self.path} holds no training of ours: {advice}") from error
        before, now = ({"recipe": one.recipe, **one.inputs} for one in (found, self.record))
        if changed := [name for name in now if before.get(name) != now[name]]:
            raise WouldReplaceError(
                f"{self.path} holds a training with another {changed[0]}: {advice}"
            )
        if found.finished:
            self.record = found

    def _write_record(self) -> None:
        write_whole(self.path / RECORD_NAME, msgspec.json.format(msgspec.json.encode(self.record)))


@contextlib.contextmanager
def open_run_folder(path: Path, record: Record) -> Iterator[RunFolder]:
    """Lock and claim a folder. A training that fails before its first save leaves it free."""
    path.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY)
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise WouldReplaceError(f"another training is running in {path}") from error
        folder = RunFolder(path, record)
        folder.claim()
        yield folder

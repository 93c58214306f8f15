"""Reads files across a Ray cluster. Every machine needs the files and the bundle at one path."""

import asyncio
import contextlib
import copy
import logging
import os
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import msgspec

from appliance.batch.local import LocalReader, local_reader
from appliance.batch.plan import BatchFile
from appliance.batch.run import Outcomes
from appliance.configuration import Configuration, user_cache
from appliance.document import Document, Failure
from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.service.errors import ConfigurationError, UnreachableError, error_from_code
from backends.errors import PageboxError

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray

# Ray hands out work by the block. Small blocks share it evenly, and lose little with a machine.
FILES_PER_BLOCK = 8
# Past two threads a reader gains less than a second reader would.
CORES_PER_READER = 2


class FileOutcome(msgspec.Struct):
    document: Document | None = None
    failure: Failure | None = None


class RayReader:
    """A Ray actor round a supervised worker, so that a page that crashes is not retried forever."""

    def __init__(self, configuration: Configuration, options: Options) -> None:
        self._options = options
        self._opened: Future[tuple[asyncio.AbstractEventLoop, LocalReader]] = Future()
        threading.Thread(
            target=asyncio.run, args=[self._keep_reader_open(configuration)], daemon=True
        ).start()

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        paths = [Path(os.fsdecode(bytes.fromhex(source))) for source in batch["source"]]
        try:
            loop, reader = self._opened.result()
        except PageboxError as error:
            failure = Failure(ConfigurationError.code, f"on {os.uname().nodename}: {error}")
            outcomes = [FileOutcome(failure=failure)] * len(paths)
        else:
            calls = [asyncio.run_coroutine_threadsafe(self._read(reader, p), loop) for p in paths]
            outcomes = [call.result() for call in calls]
        return {"number": batch["number"], "outcome": list(map(msgspec.json.encode, outcomes))}

    async def _keep_reader_open(self, configuration: Configuration) -> None:
        try:
            async with local_reader(configuration, user_cache()) as reader:
                await reader.supervisor.check_options(self._options)
                self._opened.set_result((asyncio.get_running_loop(), reader))
                await asyncio.Future()
        except PageboxError as error:
            if self._opened.done():
                os._exit(1)  # no worker will start again here: Ray gives the files to a new actor
            self._opened.set_exception(error)

    async def _read(self, reader: LocalReader, path: Path) -> FileOutcome:
        try:
            return FileOutcome(await reader.read(path, self._options))
        except PageboxError as error:
            return FileOutcome(failure=Failure(error.code, str(error)))


@contextlib.asynccontextmanager
async def read_on_cluster(
    address: str,
    configuration: Configuration,
    options: Options,
    items: list[BatchFile],
    page_done: Callable[[], None],
) -> AsyncIterator[Outcomes]:
    if address == "local":  # Ray would start a cluster, whose head looks for a cloud
        raise BadOptionsError("--ray takes a running cluster; on one machine, leave it out")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise UnreachableError(f"cannot join the Ray cluster at {address}: {cause}") from error
    try:
        rows = iter(
            _build_dataset(configuration, options, items).iter_batches(
                batch_size=1, prefetch_batches=0
            )
        )
        async with contextlib.aclosing(_decode_outcomes(rows, items, page_done)) as outcomes:
            yield outcomes
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise UnreachableError(f"the Ray cluster gave up; run this again: {cause}") from error
    finally:
        ray.shutdown()


def _build_dataset(configuration: Configuration, options: Options, items: list[BatchFile]) -> Any:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    cores = int(ray.cluster_resources()["CPU"])
    configuration = copy.deepcopy(configuration)
    configuration.paths.bundle = str(Path(configuration.paths.bundle).absolute())
    configuration.worker.threads = min(configuration.worker.threads or CORES_PER_READER, cores)
    # In hexadecimal, since Arrow holds only valid text and a file's name may be anything.
    rows = [
        {"number": number, "source": os.fsencode(Path(item.source).absolute()).hex()}
        for number, item in enumerate(items)
    ]
    blocks = -(-len(rows) // FILES_PER_BLOCK)
    readers = min(cores // configuration.worker.threads, blocks)
    return ray.data.from_items(rows, override_num_blocks=blocks).map_batches(
        RayReader,
        fn_constructor_args=(configuration, options),
        batch_size=None,
        num_cpus=configuration.worker.threads,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=readers, initial_size=readers),
    )


async def _decode_outcomes(
    rows: Any, items: list[BatchFile], page_done: Callable[[], None]
) -> Outcomes:
    for row in rows:
        outcome = msgspec.json.decode(row["outcome"][0], type=FileOutcome)
        item = items[row["number"][0]]
        if outcome.document:
            for _ in outcome.document.pages:
                page_done()
            yield item, outcome.document
        elif outcome.failure:
            yield item, error_from_code(outcome.failure.code, outcome.failure.message)

"""Reads files with no daemon, through the same supervised worker that the daemon uses."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import msgspec

from appliance.batch.plan import BatchFile
from appliance.batch.run import Outcomes, read_concurrently
from appliance.configuration import Configuration, user_cache
from appliance.document import Document, Page, Summary
from appliance.fingerprints import take_fingerprints
from appliance.options import Options
from appliance.protocol.status import Fingerprints
from appliance.service.tasks import Setup
from appliance.worker.metrics import Metrics
from appliance.worker.supervisor import Supervisor
from backends.bundle import Bundle
from backends.errors import BundleMissingError

# Files open at once, for each page in flight: enough that a slow one leaves no slot empty.
FILES_PER_SLOT = 4


class LocalReader:
    def __init__(self, supervisor: Supervisor, pages_in_flight: int) -> None:
        self.supervisor = supervisor
        self._slots = asyncio.Semaphore(pages_in_flight)

    async def read(
        self, path: Path, options: Options, page_done: Callable[[], None] = lambda: None
    ) -> Document:
        async def read_page(index: int) -> msgspec.Raw:
            async with self._slots:
                page = await self.supervisor.read_page(path, index, index, options)
            page_done()
            return msgspec.Raw(page)

        path = path.resolve()  # /dev/stdin and its like would mean another file to the worker
        count = await self.supervisor.count_pages(path, options)
        pages = await asyncio.gather(*map(read_page, range(count)))
        summary = await self.supervisor.finish_document(pages, options)
        return Document.assemble(
            [msgspec.json.decode(page, type=Page) for page in pages],
            msgspec.json.decode(summary, type=Summary),
        )


@contextlib.asynccontextmanager
async def local_reader(configuration: Configuration, cache: Path) -> AsyncIterator[LocalReader]:
    """Start a worker that loads each model when a page first needs it."""
    supervisor = Supervisor(Setup(configuration, str(cache), warm_up=False), Metrics())
    async with supervisor.running():
        yield LocalReader(supervisor, configuration.worker.pages_in_flight)


@contextlib.asynccontextmanager
async def read_locally(
    configuration: Configuration,
    options: Options,
    items: list[BatchFile],
    page_done: Callable[[], None],
) -> AsyncIterator[Outcomes]:
    window = FILES_PER_SLOT * configuration.worker.pages_in_flight
    async with local_reader(configuration, user_cache()) as reader:
        await reader.supervisor.check_options(options)
        outcomes = read_concurrently(
            items, lambda path: reader.read(path, options, page_done), window
        )
        async with contextlib.aclosing(outcomes):
            yield outcomes


async def local_fingerprints(configuration: Configuration) -> Fingerprints:
    try:
        bundle = Bundle.open(Path(configuration.paths.bundle)).fingerprint
    except BundleMissingError:  # a site's own pipeline needs none
        bundle = ""
    return take_fingerprints(configuration, bundle)

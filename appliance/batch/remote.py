"""Reads files through a daemon."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from appliance.batch.plan import BatchFile
from appliance.batch.run import Outcomes, overlapped
from appliance.client import AsyncClient, Document, PageRead
from appliance.protocol.status import Fingerprints

# Files on the box at once: enough to keep its worker busy, few enough to hold in memory.
WINDOW = 6
POLL_SECONDS = 0.2


async def ask_fingerprints(client: AsyncClient) -> Fingerprints | None:
    """A daemon knows them once it has started. One of version 0.1.0 has none."""
    while not (status := await client.status()).backend:
        await asyncio.sleep(POLL_SECONDS)
    return status.fingerprints


def read_remotely(
    client: AsyncClient,
    options: dict[str, object],
    deadline: float | None,
    items: list[BatchFile],
    page_done: Callable[[], None],
) -> contextlib.aclosing[Outcomes]:
    def count(event: object) -> None:
        if isinstance(event, PageRead):
            page_done()

    async def read(path: Path) -> Document:
        return await client.parse(path, options, deadline=deadline, on_event=count)

    return contextlib.aclosing(overlapped(items, read, WINDOW))

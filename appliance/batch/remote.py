"""Reads files through a daemon."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from appliance.batch.plan import BatchFile
from appliance.batch.run import Outcomes, overlapped
from appliance.client import AsyncClient, Document, PageRead

# Files on the box at once: enough to keep its worker busy, few enough to hold in memory.
WINDOW = 6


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

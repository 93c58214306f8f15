"""Reads files through a daemon, and brings in what clerks have corrected there."""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path

from appliance.batch.plan import BatchFile
from appliance.batch.run import Outcomes, read_concurrently
from appliance.client import AsyncClient, Document, PageRead
from appliance.fingerprints import digest
from appliance.protocol.review import Corrections
from appliance.protocol.status import Fingerprints, Status
from appliance.service.errors import DamagedResultError, UnknownJobError, UnreachableError

# Files on the box at once: enough to keep its worker busy, few enough to hold in memory.
WINDOW = 6
POLL_SECONDS = 0.2


class RemoteReader:
    """A held file is known by its content and options, so that nothing need be remembered here.

    When it is sent again it is read again, but not held again, and its corrections are applied.
    """

    def __init__(
        self, client: AsyncClient, options: dict[str, object], deadline: float | None
    ) -> None:
        self._client = client
        # Of several boxes one may be down for long, and no file is to wait for it.
        self._recaller = AsyncClient(client.boxes, patience=0) if client.boxes[1:] else client
        self._options = options
        self._deadline = deadline
        self._status: Status | None = None

    async def ask_fingerprints(self) -> Fingerprints | None:
        """A daemon knows them once it has started. One of version 0.1.0 has none."""
        while not (status := await self._client.status()).backend:
            await asyncio.sleep(POLL_SECONDS)
        self._status = status
        return status.fingerprints

    async def ask_revision(self, path: Path) -> int:
        """How far clerks have got with a file; 0 if nowhere, or if the box has forgotten."""
        corrections = (await self._recall(path))[1]
        return corrections.revision if corrections else 0

    def read_all(
        self, items: list[BatchFile], page_done: Callable[[], None]
    ) -> contextlib.aclosing[Outcomes]:
        def count(event: object) -> None:
            if isinstance(event, PageRead):
                page_done()

        async def read(path: Path) -> Document:
            review_id, corrections = await self._recall(path)
            document = await self._client.parse(
                path,
                self._options,
                deadline=self._deadline,
                on_event=count,
                hold=not corrections,
                review_id=review_id,
            )
            return corrections.apply(document) if corrections and corrections.revision else document

        return contextlib.aclosing(read_concurrently(items, read, WINDOW))

    async def _recall(self, path: Path) -> tuple[str | None, Corrections | None]:
        status = self._status = self._status or await self._client.status(deadline=self._deadline)
        if not status.review or (status.backend and not status.fingerprints):  # a box of 0.1.0
            return None, None
        if not (review_id := await asyncio.to_thread(self._identify, path)):
            return None, None
        try:
            return review_id, await self._recaller.corrections(review_id)
        except (UnknownJobError, DamagedResultError):
            return review_id, None
        except UnreachableError:
            if self._recaller is self._client:
                raise
            return review_id, None

    def _identify(self, path: Path) -> str | None:
        """A pipe can be read only once, and an unreadable file is reported when it is sent."""
        with contextlib.suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    content = hashlib.file_digest(file, "sha256").hexdigest()
                return content + digest(self._options | {"password": None})
        return None

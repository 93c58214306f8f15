"""A file on its way from the wire to the spool, whole or in pieces."""

import asyncio
import hmac
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from appliance.service.storage.disk import new_name
from appliance.service.storage.spool import Spool
from backends.atomic_files import sync


@dataclass
class Payload:
    """The frame after a request's header. Other senders may be waiting for its memory."""

    content: memoryview
    on_release: Callable[[], None] = lambda: None

    def release(self) -> None:
        on_release, self.on_release = self.on_release, lambda: None
        self.content = memoryview(b"")
        on_release()


def start_fingerprint(job_id: str, content: bytes = b"") -> hmac.HMAC:
    """Begin the hash of what a job was sent.

    Keyed by the id, which is not stored, so that it confirms no guessed file or password.
    """
    return hmac.new(job_id.encode(), content, "sha256")


class Upload:
    def __init__(self, spool: Spool, job_id: str, client: str, size: int) -> None:
        self.path = spool.folder / new_name()
        self.client = client
        self.size = size
        self.received = 0
        self.checksum = 0
        self.last_piece = time.monotonic()
        self._disk = spool.disk
        self._fingerprint = start_fingerprint(job_id)
        self._unwritten: Payload | None = None

    @property
    def fingerprint(self) -> str:
        return self._fingerprint.hexdigest()

    @property
    def unwritten_bytes(self) -> int:
        return self.size - self.received + len(self._unwritten.content if self._unwritten else b"")

    async def take(self, piece: Payload) -> None:
        """Hash a piece without writing it, so that a repeated file is known on a full disk."""
        await asyncio.to_thread(self._digest, piece)
        self.received += len(piece.content)
        self._unwritten, self.last_piece = piece, time.monotonic()

    async def write(self) -> None:
        """Put the last piece taken on disk. Once the file is whole, it outlasts a power cut."""
        if piece := self._unwritten:
            await asyncio.to_thread(self._append, piece)
            self._unwritten = None
            piece.release()

    def _digest(self, piece: Payload) -> None:
        self._fingerprint.update(piece.content)
        self.checksum = zlib.crc32(piece.content, self.checksum)

    def _append(self, piece: Payload) -> None:
        with self._disk.reporting_faults():
            with self.path.open("r+b") as stream:  # which cannot bring back a discarded file
                stream.seek(self.received - len(piece.content))
                stream.write(piece.content)
            if self.received == self.size:
                sync(self.path)

"""A file to be sent, of which no more than a piece is read into memory."""

import os
import weakref
from collections.abc import Iterator
from pathlib import Path

from appliance.errors import UnreadableFileError
from appliance.protocol.limits import MAX_FILE_BYTES, PIECE_BYTES, check_bytes

FileSource = bytes | bytearray | memoryview | Path | str


class OutgoingFile:
    """Gives a file's bytes in pieces.

    A large file is kept open, so that it can be sent again after it was moved or deleted.
    """

    def __init__(self, source: FileSource) -> None:
        self._descriptor: int | None = None
        self._bytes = b""
        if isinstance(source, bytes | bytearray | memoryview):
            check_bytes(memoryview(source).nbytes)
            self._bytes = bytes(source)  # the caller may reuse its buffer
            self.size = len(self._bytes)
            return
        try:
            with Path(source).open("rb") as stream:
                found = os.fstat(stream.fileno())
                self.size, self._changed = found.st_size, found.st_mtime_ns
                if self.size > PIECE_BYTES:
                    self._descriptor = os.dup(stream.fileno())
                    weakref.finalize(self, os.close, self._descriptor)
                else:  # or a pipe, whose size is known only at its end
                    self._bytes = stream.read(PIECE_BYTES + 1)
                    if len(self._bytes) > PIECE_BYTES:
                        self._bytes += stream.read(MAX_FILE_BYTES)
                    self.size = len(self._bytes)
        except OSError as error:
            raise _unreadable(error.strerror) from error
        check_bytes(self.size)

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        """Each with its offset. An empty file has one."""
        for offset in range(0, self.size or 1, PIECE_BYTES):
            yield offset, self._read(offset)

    def _read(self, offset: int) -> bytes:
        if self._descriptor is None:
            return self._bytes[offset : offset + PIECE_BYTES]
        try:
            piece = os.pread(self._descriptor, PIECE_BYTES, offset)
            found = os.fstat(self._descriptor)
        except OSError as error:
            raise _unreadable(error.strerror) from error
        if (found.st_size, found.st_mtime_ns) != (self.size, self._changed):
            raise _unreadable("it changed while it was being sent")
        return piece


def _unreadable(cause: str | None) -> UnreadableFileError:
    return UnreadableFileError(f"cannot read the file: {cause}")

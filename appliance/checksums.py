"""Stored JSON that shows when it has been damaged: its first key is a checksum of the rest."""

import zlib
from pathlib import Path

from appliance.service.errors import DamagedResultError

OPENING = b'{"crc32":"'
CHUNK_BYTES = 1 << 20


def _head(body: bytes) -> bytes:
    return b'%s%08x",' % (OPENING, zlib.crc32(body))


def add_checksum(body: bytes) -> bytes:
    """Put a checksum first in `body`, which is a JSON object with at least one key."""
    return _head(body) + body[1:]


def verify_checksum(stored: bytes) -> bytes:
    """Give the object as it was before `add_checksum`."""
    body = b"{" + stored[len(_head(b"")) :]
    if not stored.startswith(_head(body)):
        raise DamagedResultError()
    return body


def read_verified(path: Path) -> bytes:
    try:
        return verify_checksum(path.read_bytes())
    except FileNotFoundError as error:
        raise DamagedResultError() from error


def checksum_file(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while chunk := stream.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum

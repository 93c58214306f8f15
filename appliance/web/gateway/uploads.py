"""Streams a request's file to disk, within bounds."""

import asyncio
import contextlib
import shutil
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from appliance.errors import TooLargeError
from appliance.service.errors import BadRequestError, BusyError, DiskFullError
from appliance.web.gateway.failures import UploadStalledError

STALL_SECONDS = 60
_FORM_BYTES = 1 << 16  # what a form may hold beside its file
_FORM_FIELDS = 32
_UNNAMED = "document"


@dataclass(frozen=True)
class ReceivedFile:
    """The file has no name on disk, so not even a kill leaves a document behind."""

    path: Path
    name: str
    form: list[tuple[str, str]]


class _FormParser(MultiPartParser):
    spool_max_size = 1 << 16


class Uploads:
    def __init__(self, file_bytes: int, total_bytes: int, reserve_bytes: int) -> None:
        self._file_bytes = min(file_bytes, total_bytes)
        self._total_bytes = total_bytes + _FORM_BYTES
        self._reserve_bytes = reserve_bytes  # of the disk, which the box may share
        self.held_bytes = 0

    @contextlib.asynccontextmanager
    async def receive(self, request: Request) -> AsyncIterator[ReceivedFile]:
        is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
        limit = self._file_bytes + _FORM_BYTES * is_form
        self._check(announced := int(request.headers.get("content-length", 0)), announced, limit)
        async with contextlib.AsyncExitStack() as stack:
            pieces = self._read(request, limit, stack)
            try:
                upload = await (_store_form if is_form else _store_body)(request, pieces, stack)
            except OSError as error:
                raise DiskFullError(f"the gateway cannot store the file: {error}") from error
            yield upload

    async def _read(
        self, request: Request, limit: int, stack: contextlib.AsyncExitStack
    ) -> AsyncGenerator[bytes, None]:
        size, stream = 0, request.stream()

        def release() -> None:
            self.held_bytes -= size

        stack.callback(release)
        try:
            while piece := await asyncio.wait_for(anext(stream), STALL_SECONDS):
                self._check(size + len(piece), len(piece), limit)
                size += len(piece)
                self.held_bytes += len(piece)
                yield piece
        except TimeoutError:
            raise UploadStalledError(f"nothing came for {STALL_SECONDS} s") from None

    def _check(self, size: int, more: int, limit: int) -> None:
        if size > limit:
            raise TooLargeError(f"the file is larger than the limit of {self._file_bytes:,} bytes")
        if self.held_bytes + more > self._total_bytes:
            raise BusyError("other large files are arriving: try again")
        if shutil.disk_usage(tempfile.gettempdir()).free - more < self._reserve_bytes:
            raise DiskFullError("the gateway's disk is full: nothing was accepted")


async def _store_body(
    request: Request, pieces: AsyncGenerator[bytes, None], stack: contextlib.AsyncExitStack
) -> ReceivedFile:
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    async for piece in pieces:
        file.write(piece)
    file.flush()
    return ReceivedFile(Path(f"/proc/self/fd/{file.fileno()}"), _UNNAMED, [])


async def _store_form(
    request: Request, pieces: AsyncGenerator[bytes, None], stack: contextlib.AsyncExitStack
) -> ReceivedFile:
    parser = _FormParser(
        request.headers, pieces, max_files=1, max_fields=_FORM_FIELDS, max_part_size=_FORM_BYTES
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise BadRequestError(f"the form cannot be read: {error.message}") from error
    stack.push_async_callback(form.close)
    if not isinstance(part := form.get("file"), UploadFile):
        raise BadRequestError("the form needs a file in its field `file`")
    path = Path(f"/proc/self/fd/{part.file.fileno()}")
    part.file.flush()
    name = PureWindowsPath(part.filename or "").name.replace("\0", "").lstrip(".")[-60:]
    others = [(key, value) for key, value in form.multi_items() if isinstance(value, str)]
    return ReceivedFile(path, name or _UNNAMED, others)

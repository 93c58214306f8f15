"""A document as a response, in any format."""

import asyncio
import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from starlette.responses import Response

from appliance import render
from appliance.document import Document
from appliance.web.gateway.uploads import ReceivedFile

MEDIA_TYPES = {
    ".json": "application/json",
    ".jsonl": "application/jsonl",
    ".md": "text/markdown",
    ".txt": "text/plain",
    ".csv": "text/csv",
    ".hocr": "application/xhtml+xml",
    ".html": "text/html",
    ".pdf": "application/pdf",
}
# One document's pictures in memory at a time, and the other formats do not wait for them.
_pictures = ThreadPoolExecutor(1)


async def result_response(
    document: Document,
    format: render.Format,
    running_heads: bool,
    upload: ReceivedFile | None = None,
    password: str | None = None,
) -> Response:
    def write() -> memoryview:
        content, name = io.BytesIO(), upload.name if upload else "document"
        if upload and format in render.PICTURED:
            with tempfile.TemporaryDirectory() as folder:
                (source := Path(folder, name)).symlink_to(upload.path)
                render.write(document, format, content, source, password)
        else:
            render.write(document, format, content, Path(name), None, running_heads)
        return content.getbuffer()

    threads = _pictures if format in render.PICTURED else None
    return Response(
        await asyncio.get_running_loop().run_in_executor(threads, write),
        headers={"Pagebox-Verdict": document.verdict},
        media_type=MEDIA_TYPES[render.suffix(format)],
    )

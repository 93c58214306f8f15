"""What each call of the API does. The docstrings are its descriptions in OpenAPI."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import quote

import msgspec
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from appliance import render
from appliance.client import AsyncClient, new_job_id
from appliance.client.asynchronous import Events, collect
from appliance.document import Document
from appliance.errors import BadOptionsError
from appliance.protocol import messages
from appliance.service.errors import BusyError, UnreachableError
from appliance.web.gateway.access import AccessPolicy
from appliance.web.gateway.failures import Problem, json_response
from appliance.web.gateway.parameters import (
    EventParameters,
    JobParameters,
    ParseParameters,
    ResultParameters,
    read_parameters,
)
from appliance.web.gateway.results import result_response
from appliance.web.gateway.uploads import ReceivedFile, Uploads
from backends.errors import PageboxError

T = TypeVar("T")

FILES_AT_ONCE = 4  # on their way to the box, each with a piece in memory; the others wait on disk


class Submitted(msgspec.Struct):
    """The job is on the box's disk."""

    id: str
    pages: int | None


class Calls:
    def __init__(
        self, policy: AccessPolicy, uploads: Uploads, client_for: Callable[[str], AsyncClient]
    ) -> None:
        self._policy = policy
        self._uploads = uploads
        self._client_for = client_for
        self._handing_over = asyncio.Semaphore(FILES_AT_ONCE)

    async def parse(self, request: Request) -> Response:
        """Read a file, and give its result. The job is then erased, or cancelled if you hang up."""
        client, job_id, on_box = self._open(request)
        query = request.query_params.multi_items()
        render.check_available(read_parameters(query, ParseParameters)[0].format)
        async with self._uploads.receive(request) as upload:
            how, options = read_parameters([*query, *upload.form], ParseParameters)
            render.check_available(how.format)

            async def read() -> Document:
                await self._hand_over(client, upload, options, on_box, how.deadline)
                return await collect(client.resume(on_box, acknowledge=False), None)

            try:
                document = await _while_connected(request, read())
                response = await result_response(
                    document, how.format, how.running_heads, upload, how.password
                )
            except Exception as error:
                if not isinstance(error, BusyError | UnreachableError):
                    await _ignore_failure(_erase(client, on_box))
                raise
        response.headers["Pagebox-Job"] = job_id
        response.background = BackgroundTask(_ignore_failure, client.acknowledge(on_box))
        return response

    async def submit(self, request: Request) -> Response:
        """Start a job. With an id of your own, the call can safely be repeated."""
        client, job_id, on_box = self._open(request)
        query = request.query_params.multi_items()
        read_parameters(query, JobParameters)  # a mistake is refused before the file is sent
        async with self._uploads.receive(request) as upload:
            how, options = read_parameters([*query, *upload.form], JobParameters)
            taken = await self._hand_over(client, upload, options, on_box, how.deadline)
        response = json_response(Submitted(job_id, taken.pages), HTTPStatus.ACCEPTED)
        response.headers["Location"] = f"/v1/jobs/{quote(job_id, safe='')}"
        return response

    async def result(self, request: Request) -> Response:
        """Wait for a job's end, and give its result. It stays on the box until you delete it."""
        client, _, on_box = self._open(request)
        how, _ = read_parameters(request.query_params.multi_items(), ResultParameters)
        if how.format in render.PICTURED:
            raise BadOptionsError(
                f"the box erases a file once it is read: ask /v1/parse for {how.format}"
            )
        events = client.resume(on_box, acknowledge=False)
        document = await _while_connected(request, collect(events, None))
        return await result_response(document, how.format, how.running_heads)

    async def events(self, request: Request) -> Response:
        """Stream a job's pages as server-sent events. Resume with `after` or Last-Event-ID."""
        client, job_id, on_box = self._open(request)
        given = dict(request.query_params)
        if last := request.headers.get("last-event-id"):
            given["after"] = last
        after = read_parameters(given.items(), EventParameters)[0].after
        # From the start, since only an event shows at once that the job exists.
        async with contextlib.aclosing(client.resume(on_box, acknowledge=False)) as probe:
            await anext(probe)
        stream = self._stream(request, job_id, client.resume(on_box, after, acknowledge=False))
        return StreamingResponse(stream, media_type="text/event-stream")

    async def cancel(self, request: Request) -> Response:
        """Stop a job. The pages that were read can still be streamed."""
        client, _, on_box = self._open(request)
        await client.cancel(on_box)
        return Response(status_code=HTTPStatus.NO_CONTENT)

    async def delete(self, request: Request) -> Response:
        """Stop a job if it runs, and erase its results."""
        client, _, on_box = self._open(request)
        await _erase(client, on_box)
        return Response(status_code=HTTPStatus.NO_CONTENT)

    async def corrections(self, request: Request) -> Response:
        """What a clerk has changed in a job, also in one that is erased."""
        client, _, on_box = self._open(request)
        return json_response(await client.corrections(on_box))

    async def _hand_over(
        self,
        client: AsyncClient,
        upload: ReceivedFile,
        options: dict[str, object],
        job_id: str,
        deadline: float | None,
    ) -> messages.Accepted:
        async with self._handing_over:
            return await client.submit(upload.path, options, job_id=job_id, deadline=deadline)

    def _open(self, request: Request) -> tuple[AsyncClient, str, str]:
        """The caller's client, the job's id as the caller knows it, and as the box does."""
        caller = self._policy.identify(request)
        job_id = request.path_params.get("id") or new_job_id()
        return self._client_for(caller.name), job_id, caller.id_on_box(job_id)

    async def _stream(self, request: Request, job_id: str, events: Events) -> AsyncIterator[bytes]:
        try:
            async with contextlib.aclosing(events):
                async for event in events:
                    self._policy.identify(request)  # a token may be revoked meanwhile
                    event.id = job_id
                    yield b"id: %d\n" % (event.seq or 0) + _encode_event(_name_of(event), event)
        except PageboxError as error:
            yield _encode_event("error", Problem.of(error))


def _name_of(event: messages.Event) -> str:
    return str(event.__struct_config__.tag)


def _encode_event(name: str, content: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(content))


async def _erase(client: AsyncClient, job_id: str) -> None:
    await client.cancel(job_id)
    await client.acknowledge(job_id)


async def _ignore_failure(call: Awaitable[None]) -> None:
    """A job that cannot be erased now will expire."""
    with contextlib.suppress(PageboxError):
        await call


async def _while_connected(request: Request, work: Awaitable[T]) -> T:
    async def wait_for_hangup() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, hangup = asyncio.ensure_future(work), asyncio.create_task(wait_for_hangup())
    try:
        await asyncio.wait([working, hangup], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        hangup.cancel()

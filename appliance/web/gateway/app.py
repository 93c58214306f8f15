"""The gateway's routes, and what every request passes through."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from http import HTTPStatus
from importlib.resources import files

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from appliance.client import AsyncClient, Box, status_text
from appliance.document import Document
from appliance.protocol.review import Corrections
from appliance.service.errors import BusyError, reportable
from appliance.web.gateway import parameters
from appliance.web.gateway.access import AccessPolicy
from appliance.web.gateway.calls import Calls, Submitted
from appliance.web.gateway.failures import Problem, error_response, json_response
from appliance.web.gateway.openapi import Operation, describe
from appliance.web.gateway.results import MEDIA_TYPES
from appliance.web.gateway.uploads import Uploads
from backends.errors import PageboxError

MAX_CALLS = 256  # at once; each holds a few descriptors, and up to 128 kB of its file
STATUS_SECONDS = 5.0
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# The view of a result inherits this policy in its frame, and narrows it with its own.
_FRONT_PAGE_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:; connect-src 'self'; frame-src blob:; "
    "form-action 'none'; frame-ancestors 'none'"
)


class Gateway:
    def __init__(
        self, boxes: Sequence[Box], patience: float, policy: AccessPolicy, uploads: Uploads
    ) -> None:
        self._policy = policy
        self._uploads = uploads
        self._prober = AsyncClient(boxes, patience=0)
        self._under_way = 0
        self._responses: Counter[int] = Counter()

        @cache
        def client_for(name: str) -> AsyncClient:
            return AsyncClient(boxes, patience=patience, wait_when_busy=False, name=name)

        operations = self._list_operations(Calls(policy, uploads, client_for))
        description = describe(operations, policy.tokens_needed)
        cors = Middleware(
            CORSMiddleware,
            allow_origins=policy.origins,
            allow_methods=sorted({operation.method for operation in operations}),
            allow_headers=["Authorization", "Last-Event-ID"],
            expose_headers=["Location", "Pagebox-Job", "Pagebox-Verdict", "Retry-After"],
            allow_private_network=True,
        )
        self.app = Starlette(
            routes=[
                *(Route(op.path, op.handler, methods=[op.method]) for op in operations),
                Route("/openapi.json", lambda _: json_response(description)),
                Route("/", _show_front_page),
            ],
            middleware=[cors, Middleware(lambda app: partial(self._guard, app))],
            exception_handlers={HTTPException: _refuse_route},
        )

    async def health(self, request: Request) -> Response:
        """200 if the box is ready to read, or else 503. It needs no token."""
        try:
            state: str = (await self._prober.status(deadline=STATUS_SECONDS)).state
        except PageboxError:
            state = "unreachable"
        status = HTTPStatus.OK if state == "ready" else HTTPStatus.SERVICE_UNAVAILABLE
        return json_response({"state": state}, status)

    async def metrics(self, request: Request) -> Response:
        """The box's and the gateway's figures, for Prometheus."""
        self._policy.identify(request)
        try:
            lines = list(
                status_text.format_prometheus(await self._prober.status(deadline=STATUS_SECONDS))
            )
        except PageboxError:
            lines = list(status_text.format_metric("ready", "gauge", 0))
        lines += status_text.format_metric("gateway_calls", "gauge", self._under_way - 1)
        lines += status_text.format_metric(
            "gateway_upload_bytes", "gauge", self._uploads.held_bytes
        )
        lines.append("# TYPE pagebox_gateway_responses_total counter")
        for status, count in sorted(self._responses.items()):
            lines.append(f'pagebox_gateway_responses_total{{status="{status}"}} {count}')
        return PlainTextResponse("\n".join(lines) + "\n", media_type="text/plain; version=0.0.4")

    def _list_operations(self, calls: Calls) -> list[Operation]:
        job, nothing = "/v1/jobs/{id}", partial(Operation, status=HTTPStatus.NO_CONTENT)
        result = partial(Operation, gives=Document, other_media=list(MEDIA_TYPES.values()))
        start = partial(
            Operation,
            handler=calls.submit,
            parameters=parameters.JobParameters,
            takes_file=True,
            status=HTTPStatus.ACCEPTED,
            gives=Submitted,
        )
        stream = partial(Operation, other_media=["text/event-stream"])
        return [
            result("parse", "POST", "/v1/parse", calls.parse, parameters.ParseParameters, True),
            start("submit", "POST", "/v1/jobs"),
            start("submitNamed", "PUT", job),
            result("result", "GET", job, calls.result, parameters.ResultParameters),
            stream("events", "GET", f"{job}/events", calls.events, parameters.EventParameters),
            nothing("cancel", "POST", f"{job}/cancel", calls.cancel),
            nothing("delete", "DELETE", job, calls.delete),
            Operation(
                "corrections", "GET", f"{job}/corrections", calls.corrections, gives=Corrections
            ),
            Operation("health", "GET", "/healthz", self.health, gives=dict),
            Operation("metrics", "GET", "/metrics", self.metrics, other_media=["text/plain"]),
        ]

    async def _guard(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        """Admits a request, counts its response, and turns whatever it raises into an error."""
        answered = False

        async def send_counted(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                self._responses[int(message["status"])] += 1
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        self._under_way += 1
        try:
            self._policy.check_site(Request(scope))
            if self._under_way > MAX_CALLS:
                raise BusyError("the gateway has too many calls under way: try again")
            await app(scope, receive, send_counted)
        except ClientDisconnect:
            pass
        except Exception as cause:
            error = reportable(cause)
            if not answered:
                await error_response(error)(scope, receive, send_counted)
        finally:
            self._under_way -= 1


def _show_front_page(request: Request) -> Response:
    page = (files("appliance.web.gateway") / "front_page.html").read_bytes()
    return Response(
        page, headers={"Content-Security-Policy": _FRONT_PAGE_POLICY}, media_type="text/html"
    )


def _refuse_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    problem = Problem("bad_request", f"{error.detail}: /openapi.json lists the calls", False)
    response = json_response(problem, error.status_code)
    response.headers.update(error.headers or {})
    return response

"""The reviewer's web page, served to this machine alone. It relays review requests to the box."""

import contextlib
import secrets
import sys
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

import msgspec

from appliance.client import Client
from appliance.protocol import messages
from appliance.render.viewer import build_shell
from appliance.service.errors import BadRequestError
from backends.errors import PageboxError

PARTS = (
    *("station.css", "box.js", "doubts.js", "sitting.js", "station.js"),
    *("editor.js", "dialogs.js", "page.js"),
)
PULSE_SECONDS = 1.0
HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page states the rest
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class ReviewSite(ThreadingHTTPServer):
    """Every address begins with a random token, without which nothing is served."""

    def __init__(self, client: Client, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.client = client
        self.clerks: set[str] = set()
        self.prefix = f"/{secrets.token_urlsafe(24)}/"
        self.url = f"http://127.0.0.1:{self.server_port}{self.prefix}"
        own = [files("appliance.web.review") / name for name in PARTS]
        shell = build_shell("Pagebox review", own, True, "img-src data:; connect-src 'self'")
        self.page = f"{shell.head}{shell.script}</body></html>".encode()

    def release_documents(self) -> None:
        """Give up the clerks' leases, so that a restarted station carries on at once."""
        with contextlib.suppress(PageboxError):
            for clerk in list(self.clerks):
                self.client.request(messages.ListQueue(1, leave=True, clerk=clerk))

    def handle_error(self, request: object, client_address: object) -> None:
        """A window that is closed or reloaded leaves its last request behind."""
        if not isinstance(sys.exception(), ConnectionError):
            raise


class _Handler(BaseHTTPRequestHandler):
    server: ReviewSite

    def do_GET(self) -> None:
        if self._name() == "":
            self._respond(self.server.page, "text/html")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self._name() not in ("box", "pulse") or not length.isdecimal():
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        if self._name() == "pulse":
            time.sleep(PULSE_SECONDS)
        try:
            text = self.rfile.read(min(int(length), messages.MAX_HEADER_BYTES + 1))
            if not isinstance(request := messages.decode_request(text), messages.ReviewRequest):
                raise BadRequestError("only review requests are relayed")
            if isinstance(request, messages.Take):
                self.server.clerks.add(request.clerk)
            reply = msgspec.json.encode(self.server.client.request(request))
        except PageboxError as error:
            reply = messages.error_body(error)
        self._respond(reply, "application/json")

    def log_message(self, format: str, *args: object) -> None:
        """Each line would hold the token."""

    def _name(self) -> str | None:
        prefix = self.server.prefix
        known = secrets.compare_digest(self.path[: len(prefix)].encode(), prefix.encode())
        return self.path[len(prefix) :] if known else None

    def _respond(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in (HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

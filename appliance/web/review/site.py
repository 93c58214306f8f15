"""The reviewer's web page, served to this machine alone. It relays review requests to the box."""

import secrets
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec

from appliance.client import Client
from appliance.protocol import messages
from appliance.service.errors import BadRequestError
from backends.errors import PageboxError

FILES = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class ReviewSite(ThreadingHTTPServer):
    """Every address begins with a random token, without which nothing is served."""

    def __init__(self, client: Client, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.client = client
        self.prefix = f"/{secrets.token_urlsafe(24)}/"
        self.url = f"http://127.0.0.1:{self.server_port}{self.prefix}"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewSite

    def do_GET(self) -> None:
        if (name := self._name()) in FILES:
            file, kind = FILES[name]
            self._respond(Path(__file__).with_name(file).read_bytes(), kind)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self._name() != "box" or not length.isdecimal():
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            text = self.rfile.read(min(int(length), messages.MAX_HEADER_BYTES + 1))
            if not isinstance(request := messages.decode_request(text), messages.ReviewRequest):
                raise BadRequestError("only review requests are relayed")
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

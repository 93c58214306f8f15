"""Who may call the gateway, and which jobs are theirs."""

import hashlib
import hmac
import ipaddress
from dataclasses import dataclass

from starlette.requests import Request

from appliance.protocol.messages import MAX_ID_LENGTH, MIN_SECRET_ID_LENGTH
from appliance.service.errors import BadRequestError
from appliance.web.gateway.failures import ForeignOriginError, TokenNeededError
from appliance.web.gateway.tokens import Tokens


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class HttpCaller:
    token: str  # empty where none is needed and none was given

    @property
    def name(self) -> str:
        """By which the box gives callers their turns."""
        return "gateway-" + hashlib.sha256(self.token.encode()).hexdigest()[:12]

    def id_on_box(self, job_id: str) -> str:
        """The job's id on the box.

        Keyed by the token, so that the same id names another job for any other caller.
        """
        shortest = 1 if self.token else MIN_SECRET_ID_LENGTH
        if not shortest <= len(job_id) <= MAX_ID_LENGTH:
            raise BadRequestError(f"a job's id has {shortest} to {MAX_ID_LENGTH} characters")
        return hmac.digest(self.token.encode(), job_id.encode(), "sha256").hex()


@dataclass(frozen=True)
class AccessPolicy:
    tokens: Tokens
    tokens_needed: bool
    origins: tuple[str, ...]  # of other sites whose pages may call

    def check_site(self, request: Request) -> None:
        """Refuse a call from a foreign site's page.

        A browser sends a form to any address unasked, so CORS alone would not stop a page.
        """
        # A site can point its own name at 127.0.0.1, and so pass for our origin.
        if not self.tokens_needed and not is_loopback(request.url.hostname or ""):
            raise ForeignOriginError("address this gateway as localhost, or by a loopback address")
        own = f"{request.url.scheme}://{request.url.netloc}"
        if request.headers.get("origin", own) not in (own, *self.origins):
            raise ForeignOriginError("pages of this site may call only if --origin names it")

    def identify(self, request: Request) -> HttpCaller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if not scheme and not self.tokens_needed:
            return HttpCaller("")
        if scheme.lower() != "bearer" or not self.tokens.admits(token.strip()):
            raise TokenNeededError(
                "send `Authorization: Bearer TOKEN`, with a token from `pagebox tokens create`"
            )
        return HttpCaller(token.strip())

"""Errors as HTTP gives them. They keep the codes of the wire protocol."""

import math
from http import HTTPStatus

import msgspec
from starlette.responses import Response

from appliance.service.errors import BusyError
from backends.errors import PageboxError

RETRY_SECONDS = 5  # where the box names no time
STATUSES = {
    "bad_request": HTTPStatus.BAD_REQUEST,
    "bad_options": HTTPStatus.BAD_REQUEST,
    "token_needed": HTTPStatus.UNAUTHORIZED,
    "foreign_origin": HTTPStatus.FORBIDDEN,
    "unknown_job": HTTPStatus.NOT_FOUND,
    "upload_stalled": HTTPStatus.REQUEST_TIMEOUT,
    "conflict": HTTPStatus.CONFLICT,
    "cancelled": HTTPStatus.CONFLICT,
    "expired": HTTPStatus.GONE,
    "too_large": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "not_a_document": HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
    "damaged_file": HTTPStatus.UNPROCESSABLE_ENTITY,
    "password_needed": HTTPStatus.UNPROCESSABLE_ENTITY,
    "access_denied": HTTPStatus.BAD_GATEWAY,  # the box refuses the gateway's own key
    "busy": HTTPStatus.SERVICE_UNAVAILABLE,
    "unreachable": HTTPStatus.SERVICE_UNAVAILABLE,
    "deadline_exceeded": HTTPStatus.GATEWAY_TIMEOUT,
    "disk_full": HTTPStatus.INSUFFICIENT_STORAGE,
}


class TokenNeededError(PageboxError):
    code = "token_needed"


class ForeignOriginError(PageboxError):
    code = "foreign_origin"


class UploadStalledError(PageboxError):
    code = "upload_stalled"
    retry = True


class Problem(msgspec.Struct):
    """Tell errors apart by `code`. `retry` says whether the same request may succeed later."""

    code: str
    message: str
    retry: bool

    @classmethod
    def of(cls, error: PageboxError) -> "Problem":
        return cls(error.code, str(error).encode(errors="replace").decode(), error.retry)


def json_response(content: object, status: int = HTTPStatus.OK) -> Response:
    return Response(msgspec.json.encode(content) + b"\n", status, media_type="application/json")


def error_response(error: PageboxError) -> Response:
    status = STATUSES.get(error.code, HTTPStatus.INTERNAL_SERVER_ERROR)
    response = json_response(Problem.of(error), status)
    if error.retry:
        seconds = error.retry_after if isinstance(error, BusyError) else RETRY_SECONDS
        response.headers["Retry-After"] = str(math.ceil(seconds))
    if isinstance(error, TokenNeededError):
        response.headers["WWW-Authenticate"] = "Bearer"
    return response

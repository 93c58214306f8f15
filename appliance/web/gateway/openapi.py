"""The API's description, made from its routes and its types."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from appliance.web.gateway.failures import STATUSES, Problem

Schema = dict[str, Any]

_FILE = {"type": "string", "format": "binary"}
_BODY = {
    "required": True,
    "content": {
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
        },
    },
}
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    handler: Callable[[Request], Awaitable[Response]]
    parameters: type | None = None
    takes_file: bool = False
    status: HTTPStatus = HTTPStatus.OK
    gives: type | None = None  # as JSON
    other_media: Sequence[str] = ()


def describe(operations: Sequence[Operation], tokens_needed: bool) -> Schema:
    types = [
        Problem,
        *{kind: None for op in operations for kind in (op.parameters, op.gives) if kind},
    ]
    references, schemas = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    reference_of = dict(zip(types, references, strict=True))
    codes = ", ".join(f"`{code}` ({status.value})" for code, status in STATUSES.items())
    failure = {
        "description": f"An error: {codes}, or another with 500.",
        "content": {"application/json": {"schema": reference_of[Problem]}},
    }
    paths: Schema = {}
    for op in operations:
        content = {media: {"schema": {"type": "string"}} for media in op.other_media}
        content |= {"application/json": {"schema": reference_of[op.gives]}} if op.gives else {}
        query = schemas[op.parameters.__name__]["properties"] if op.parameters else {}
        paths.setdefault(op.path, {})[op.method.lower()] = {
            "operationId": op.name,
            "summary": inspect.getdoc(op.handler),
            "parameters": [
                *[_ID] * ("{id}" in op.path),
                *({"name": name, "in": "query", "schema": own} for name, own in query.items()),
            ],
            "responses": {
                str(op.status.value): {"description": op.status.phrase, "content": content},
                "default": failure,
            },
            **({"requestBody": _BODY} if op.takes_file else {}),
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Pagebox", "version": version("pagebox")},
        "paths": paths,
        "security": [{"token": []}, *[{}] * (not tokens_needed)],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }

"""The parameters of a call, from its query or its form."""

from collections.abc import Iterable
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from appliance import render
from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.protocol.messages import Seconds

T = TypeVar("T", bound=msgspec.Struct)


class ResultParameters(msgspec.Struct, forbid_unknown_fields=True):
    format: render.Format = "json"
    running_heads: Annotated[
        bool, Meta(description="Keep running heads and page numbers in md, txt and chunks.")
    ] = True


class JobParameters(Options, frozen=True):
    deadline: Annotated[Seconds, Meta(description="Seconds until the job is given up.")] | None = (
        None
    )


class ParseParameters(JobParameters, frozen=True):
    format: render.Format = "json"
    running_heads: bool = True


class EventParameters(msgspec.Struct, forbid_unknown_fields=True):
    after: Annotated[int, Meta(ge=-1, le=1 << 31, description="The last `seq` that you have.")] = -1


def read_parameters(pairs: Iterable[tuple[str, str]], kind: type[T]) -> tuple[T, dict[str, object]]:
    """The parameters, and the job's options among them. Others take the box's defaults."""
    given: dict[str, str] = {}
    switches = {field.name for field in msgspec.structs.fields(kind) if field.type is bool}
    for name, value in pairs:
        if not value and name in switches:  # a query may mean "on" by that, and a form "unset"
            raise BadOptionsError(f"`{name}` needs a value: true or false")
        if value and given.setdefault(name, value) != value:  # a form sends its empty fields too
            raise BadOptionsError(f"`{name[:60]}` is given twice")
    try:
        parameters = msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadOptionsError(f"bad parameters: {error!s:.200}") from error
    named = [field for field in msgspec.structs.fields(Options) if field.encode_name in given]
    return parameters, {field.encode_name: getattr(parameters, field.name) for field in named}

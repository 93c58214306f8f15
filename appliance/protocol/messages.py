"""The messages on the wire. docs/protocol.md describes them for other languages."""

from typing import Annotated, Any, Literal, get_args

import msgspec

from appliance.document import Page, Summary
from appliance.options import Turn
from appliance.protocol.review import (
    Corrections,
    Draft,
    Edits,
    HeldDocument,
    HeldPage,
    Preview,
    Queued,
    Waiting,
)
from appliance.protocol.status import Status
from appliance.service.errors import BadRequestError, BusyError, error_from_code
from backends.errors import PageboxError

VERSION = 1
MAX_HEADER_BYTES = 1 << 20
MAX_ID_LENGTH = 128
# Without keys the id is all that guards a job: 16 random characters cannot be guessed.
MIN_SECRET_ID_LENGTH = 16

JobId = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID_LENGTH)]
Label = Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)] | None  # only echoed
Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 31)]
Size = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=1e9)]


class _Header(msgspec.Struct, kw_only=True, omit_defaults=True):
    options: dict[str, Any] = {}  # read by `parse` and `open`; one header shape serves every op


class _Request(_Header, tag_field="op", tag=str.lower, forbid_unknown_fields=True):
    v: Literal[1]


class Parse(_Request):
    id: JobId
    deadline: Seconds | None = None
    hold: bool = True  # whether a box with a review queue keeps the flagged pages
    size: Size | None = None  # of a file that has come in pieces, and so does not follow
    review_id: JobId | None = None  # what `corrections` will know it by, in place of `id`


class Piece(_Request):
    id: JobId
    offset: Size
    size: Size  # of the whole file


class Open(_Request):
    id: JobId
    deadline: Seconds | None = None
    hold: bool = True


class Append(_Request):
    id: JobId
    sheet: Count
    size: Size | None = None  # as in `Parse`


class Close(_Request):
    id: JobId
    sheets: Count | None = None


class Resume(_Request):
    id: JobId
    after: Annotated[int, msgspec.Meta(ge=-1, le=1 << 31)] = -1


class Ack(_Request):
    id: JobId


class Cancel(_Request):
    id: JobId


class GetStatus(_Request, tag="status"):
    id: Label = None


class ListHeld(_Request, tag="held"):
    id: Label = None


class View(_Request):
    ticket: str
    id: Label = None


class Approve(_Request):
    ticket: str
    edits: Edits = msgspec.field(default_factory=Edits)
    id: Label = None


class GetCorrections(_Request, tag="corrections"):
    id: JobId


class _ClerkRequest(_Request, kw_only=True):
    clerk: JobId  # a random name for one window of a station
    id: Label = None


class ListQueue(_ClerkRequest, tag="queue"):
    leave: bool = False  # give up the document in hand


class Take(_ClerkRequest):
    ticket: str
    force: bool = False  # even from another clerk


class GetPicture(_ClerkRequest, tag="picture"):
    ticket: str
    page: Count


class SaveDraft(_ClerkRequest, tag="draft"):
    ticket: str
    draft: Draft


class Decide(_ClerkRequest):
    ticket: str
    draft: Draft
    overruled: list[str] = []  # the messages of objections that are not firm
    rejection: Annotated[str, msgspec.Meta(max_length=200)] | None = None  # why; None approves


class Rework(_ClerkRequest):
    ticket: str
    revision: int
    turns: dict[int, Turn] = {}  # by page: the `rotation` to read it with
    cut: Count | None = None  # a page at which a document is to start, or no longer to
    kind: Label = None


JobRequest = Parse | Piece | Open | Append | Close | Resume | Ack | Cancel
ClerkRequest = ListQueue | Take | GetPicture | SaveDraft | Decide | Rework
ReviewRequest = ListHeld | View | Approve | GetCorrections | ClerkRequest
Request = JobRequest | GetStatus | ReviewRequest
OPS = tuple(kind.__struct_config__.tag for kind in get_args(Request))


class _Reply(msgspec.Struct, tag_field="event", tag=str.lower):
    id: str | None
    seq: int | None  # None outside a job's stream


class Accepted(_Reply):
    pages: int | None  # None for a stack


class PageRead(_Reply, tag="page"):
    page: Page


class Done(Summary, tag_field="event", tag="done", kw_only=True):
    id: str
    seq: int


class Ok(_Reply):
    op: str


class StatusReply(_Reply, tag="status"):
    status: Status


class HeldReply(_Reply, tag="held"):
    held: list[Waiting]


class ViewReply(_Reply, tag="view"):
    view: HeldPage


class CorrectionsReply(_Reply, tag="corrections"):
    corrections: Corrections


class QueueReply(_Reply, tag="queue"):
    queue: list[Queued]


class DocumentReply(_Reply, tag="document"):
    document: HeldDocument


class PictureReply(_Reply, tag="picture"):
    picture: bytes


class PreviewReply(_Reply, tag="preview"):
    preview: Preview


class Error(_Reply):
    code: str
    message: str
    retry: bool
    retry_after: float | None = None

    def exception(self) -> PageboxError:
        if self.retry_after is not None:
            return BusyError(self.message, self.retry_after)
        return error_from_code(self.code, self.message)


Event = Accepted | PageRead | Done
ClerkReply = QueueReply | DocumentReply | PictureReply | PreviewReply
Reply = Event | Ok | Error | StatusReply | HeldReply | ViewReply | CorrectionsReply | ClerkReply


class _PageBody(msgspec.Struct):
    page: msgspec.Raw


class _Envelope(msgspec.Struct):
    v: Any = None
    op: Any = None
    id: Any = None


def _decode_envelope(header: bytes) -> _Envelope:
    if len(header) > MAX_HEADER_BYTES:
        raise BadRequestError(
            f"the first frame must be a JSON header of {MAX_HEADER_BYTES} bytes at most"
        )
    try:
        return msgspec.json.decode(header, type=_Envelope)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRequestError(f"the first frame is not a JSON object: {error}") from error


def decode_request(header: bytes) -> Request:
    envelope = _decode_envelope(header)
    if envelope.v != VERSION:
        raise BadRequestError(f"`v` must be {VERSION}, the protocol version that this box speaks")
    if envelope.op not in OPS:
        raise BadRequestError(f"unknown `op` {envelope.op!r:.40}: use one of {', '.join(OPS)}")
    try:
        request: Request = msgspec.json.decode(header, type=Request)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRequestError(f"bad `{envelope.op}` request: {error!s:.200}") from error
    return request


def id_in(header: bytes) -> str | None:
    """The id of a request that could not be decoded, so that its error can name it."""
    try:
        found = _decode_envelope(header).id
    except BadRequestError:
        return None
    return found if isinstance(found, str) and len(found) <= MAX_ID_LENGTH else None


def encode_body(event: str, **keys: object) -> bytes:
    """A reply without its address: the form in which the spool keeps events."""
    return msgspec.json.encode({"event": event, **keys})


def page_in(body: bytes) -> msgspec.Raw:
    return msgspec.json.decode(body, type=_PageBody).page


def error_body(error: PageboxError) -> bytes:
    wait = {"retry_after": error.retry_after} if isinstance(error, BusyError) else {}
    return encode_body("error", code=error.code, message=str(error), retry=error.retry, **wait)


def merge_objects(first: bytes, second: bytes) -> bytes:
    """Join two JSON objects, neither of them empty, without decoding them."""
    return b"".join((memoryview(first)[:-1], b",", memoryview(second)[1:]))


def address(job_id: str | None, seq: int | None, body: bytes) -> bytes:
    return merge_objects(msgspec.json.encode({"v": VERSION, "id": job_id, "seq": seq}), body)

"""What a worker process is asked to do, and how it answers."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import msgspec

from appliance.configuration import Configuration
from appliance.document import Extent, Failure, Page, Subdocument, Summary
from appliance.documents.suppliers.layout_store import Approval
from appliance.options import Options
from appliance.protocol.status import Runtime

LENGTH = struct.Struct("<Q")
START = 0  # the number of the answer that a worker gives when it is ready


class Setup(msgspec.Struct):
    configuration: Configuration
    cache: str
    warm_up: bool


class Pipeline(Protocol):
    """The work itself. `worker.pipeline` in the configuration names the class."""

    runtime: Runtime

    def __init__(self, setup: Setup) -> None: ...

    def check_options(self, options: Options) -> None: ...

    def count_pages(self, path: Path, options: Options) -> int: ...

    def read_page(self, path: Path, index: int, options: Options) -> Page: ...

    def picture(self, path: Path, index: int, options: Options) -> bytes:
        """The page as a JPEG, for a person to review."""

    def finish_document(self, pages: Iterable[Page], options: Options) -> Summary: ...

    def regroup(self, pages: Iterable[Page], options: Options, extents: list[Extent]) -> Summary:
        """Called only for a job with `split`, when a person has cut it elsewhere."""

    def learn_layout(self, approval: Approval) -> None:
        """Called only where `review.learn_layouts` is set."""


class Check(msgspec.Struct, tag=True):
    options: Options


class Count(msgspec.Struct, tag=True):
    path: bytes  # a file's name need not be valid text
    options: Options


class Read(msgspec.Struct, tag=True):
    path: bytes
    index: int
    position: int  # in the document, which a stack makes of many files
    options: Options
    urgent: bool


class Picture(msgspec.Struct, tag=True):
    path: bytes
    index: int
    options: Options


class SpooledPages(msgspec.Struct):
    """Where a job's page events lie. Together they may be larger than the daemon's memory."""

    folder: bytes
    count: int


def page_file(seq: int) -> str:
    return f"{seq}.page"


class Finish(msgspec.Struct, tag=True):
    pages: list[msgspec.Raw] | SpooledPages
    options: Options
    extents: list[Extent] = []


class Learn(msgspec.Struct, tag=True):
    approval: Approval


class Reread(msgspec.Struct, tag=True):
    path: bytes  # of a held page's picture
    position: int
    size: tuple[int, int]
    options: Options


class AuditDocuments(msgspec.Struct, tag=True):
    documents: list[Subdocument]
    profile: str | None  # None: that of each document's kind
    suppliers: str  # the site's list, if it has one


Task = Check | Count | Read | Picture | Finish | Learn | Reread | AuditDocuments


class Order(msgspec.Struct):
    number: int
    task: Task


class Answer(msgspec.Struct):
    number: int
    memory: int
    result: msgspec.Raw
    failure: Failure | None
    stage_seconds: dict[str, float]


def frame(message: msgspec.Struct) -> bytes:
    body = msgspec.json.encode(message)
    return LENGTH.pack(len(body)) + body

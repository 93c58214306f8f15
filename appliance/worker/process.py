"""The worker process: the only place where a client's file meets native code.

Orders come on standard input and answers go to standard output, each as a length and JSON.
"""

import ctypes
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec
import psutil

from appliance.checksums import read_verified
from appliance.document import Failure, Page
from appliance.profile_files import SITE_FOLDER_VARIABLE
from appliance.protocol.messages import page_in
from appliance.service.errors import reportable
from appliance.service.tasks import (
    LENGTH,
    START,
    Answer,
    AuditDocuments,
    Check,
    Count,
    Finish,
    Learn,
    Order,
    Picture,
    Pipeline,
    Read,
    Reread,
    Setup,
    SpooledPages,
    Task,
    frame,
    page_file,
)
from appliance.stages import stage, take_stage_seconds
from appliance.worker.priority import PRIORITY
from backends.errors import ProcessSpoiltError

# The daemon bounds the work; threads are made only when none is idle.
MAX_THREADS = 64
SLACK_BYTES = 96 << 20  # what an ordinary page uses, and the next will use again
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)


def load_pipeline(setup: Setup) -> Pipeline:
    if setup.configuration.paths.fields:
        os.environ[SITE_FOLDER_VARIABLE] = setup.configuration.paths.fields
    pipeline: Pipeline = pkgutil.resolve_name(setup.configuration.worker.pipeline)(setup)
    return pipeline


def perform(pipeline: Pipeline, task: Task) -> object:
    match task:
        case Check():
            pipeline.check_options(task.options)
            return None
        case Count():
            return pipeline.count_pages(Path(os.fsdecode(task.path)), task.options)
        case Read():
            with PRIORITY.page(task.urgent), stage("other"):
                page = pipeline.read_page(Path(os.fsdecode(task.path)), task.index, task.options)
            page.index = task.position
            encoded = msgspec.json.encode(page)
            msgspec.json.decode(encoded, type=Page)  # a NaN must cost this page, not the whole job
            return msgspec.Raw(encoded)
        case Picture():
            return pipeline.picture(Path(os.fsdecode(task.path)), task.index, task.options)
        case Finish():
            texts = (
                _read_spooled(task.pages) if isinstance(task.pages, SpooledPages) else task.pages
            )
            pages = (msgspec.json.decode(text, type=Page) for text in texts)
            if task.extents:
                return pipeline.regroup(pages, task.options, task.extents)
            return pipeline.finish_document(pages, task.options)
        case Reread():
            from appliance.worker.rereading import read_picture

            with PRIORITY.page(True), stage("other"):
                return read_picture(pipeline, task)
        case AuditDocuments():
            from appliance.documents.audit import audit_document
            from appliance.documents.suppliers.site import Site

            site = Site(Path(task.suppliers) if task.suppliers else None)
            return [audit_document(document, task.profile, site) for document in task.documents]
        case Learn():
            pipeline.learn_layout(task.approval)
            return None


def _read_spooled(pages: SpooledPages) -> Iterator[msgspec.Raw]:
    for seq in range(1, pages.count + 1):
        yield page_in(read_verified(Path(os.fsdecode(pages.folder), page_file(seq))))


class Channel:
    def __init__(self, orders: BinaryIO, answers: BinaryIO) -> None:
        self._orders = orders
        self._answers = answers
        self._sending = threading.Lock()
        self._heap = Heap()

    def receive(self) -> bytes:
        prefix = self._orders.read(LENGTH.size)
        if len(prefix) < LENGTH.size:
            os._exit(0)  # nobody is left to want the pages in flight
        return self._orders.read(*LENGTH.unpack(prefix))

    def answer(self, number: int, work: Callable[[], object]) -> None:
        result, failure = b"null", None
        try:
            result = msgspec.json.encode(work())
        except ProcessSpoiltError as lost:  # the next worker checks the bundle and runtimes again
            print(f"pagebox: {lost}", file=sys.stderr, flush=True)
            os._exit(lost.exit_status)
        except Exception as cause:
            error = reportable(cause, quotable=number == START)
            failure = Failure(error.code, str(error).encode(errors="replace").decode())
        stages = take_stage_seconds()
        answer = Answer(number, self._heap.trim_and_measure(), msgspec.Raw(result), failure, stages)
        with self._sending:
            self._answers.write(frame(answer))
            self._answers.flush()


class Heap:
    """Gives freed memory back to the system, once enough has gathered.

    A page leaves holes between longer-lived blocks. Giving them back after every page would cost
    the next one 20 ms in page faults.
    """

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._trimmed = 0

    def trim_and_measure(self) -> int:
        """The resident size, after trimming: no worker is replaced over what it can free."""
        if self._process.memory_info().rss > self._trimmed + SLACK_BYTES:
            LIBC.malloc_trim(0)
            self._trimmed = self._process.memory_info().rss
        return int(self._process.memory_info().rss)


def main() -> None:
    # Stuck in native code, a worker would never notice that its input has closed.
    LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    channel = Channel(sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # libraries print there
    setup = msgspec.json.decode(channel.receive(), type=Setup)
    loaded: list[Pipeline] = []

    def start() -> object:
        loaded.append(load_pipeline(setup))
        return loaded[0].runtime

    channel.answer(START, start)
    pool = ThreadPoolExecutor(MAX_THREADS)
    while True:
        order = msgspec.json.decode(channel.receive(), type=Order)
        pool.submit(channel.answer, order.number, partial(perform, loaded[0], order.task))


if __name__ == "__main__":
    main()

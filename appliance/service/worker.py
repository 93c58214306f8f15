"""The worker process: the only place where a client's file meets native code.

Orders come on standard input and answers go to standard output, each as a length and JSON.
"""

import ctypes
import os
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec
import psutil

from appliance.document import Failure, Page
from appliance.service.errors import InternalError
from appliance.service.tasks import (
    LENGTH,
    START,
    Answer,
    Check,
    Count,
    Finish,
    Order,
    Picture,
    Pipeline,
    Read,
    Setup,
    Task,
    frame,
)
from backends.errors import PageboxError

# The daemon bounds the work; threads are made only when none is idle.
MAX_THREADS = 64
PR_SET_PDEATHSIG = 1
ABOUT_CODE_ONLY = (AttributeError, ImportError, NameError)


def load_pipeline(setup: Setup) -> Pipeline:
    if setup.configuration.paths.fields:
        os.environ["PAGEBOX_FIELD_PROFILES"] = setup.configuration.paths.fields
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
            page = pipeline.read_page(Path(os.fsdecode(task.path)), task.index, task.options)
            page.index = task.position
            return page
        case Picture():
            return pipeline.picture(Path(os.fsdecode(task.path)), task.index, task.options)
        case Finish():
            pages = [msgspec.json.decode(page, type=Page) for page in task.pages]
            return pipeline.finish_document(pages, task.options)


LIBC = ctypes.CDLL(None)


class Channel:
    def __init__(self, orders: BinaryIO, answers: BinaryIO) -> None:
        self._orders = orders
        self._answers = answers
        self._sending = threading.Lock()
        self._process = psutil.Process()

    def receive(self) -> bytes:
        prefix = self._orders.read(LENGTH.size)
        if len(prefix) < LENGTH.size:
            os._exit(0)  # nobody is left to want the pages in flight
        return self._orders.read(*LENGTH.unpack(prefix))

    def answer(self, number: int, work: Callable[[], object]) -> None:
        result, failure = b"null", None
        try:
            result = msgspec.json.encode(work())
        except PageboxError as error:
            failure = Failure(error.code, str(error).encode(errors="replace").decode())
        except Exception as error:
            # Once pages are read, an exception's own words may quote a document.
            harmless = number == START or isinstance(error, ABOUT_CODE_ONLY)
            cause = repr(error) if harmless else type(error).__name__
            print(*traceback.format_tb(error.__traceback__), cause, sep="", file=sys.stderr)
            failure = Failure(InternalError.code, f"Pagebox itself failed with {cause}")
        answer = Answer(number, self._process.memory_info().rss, msgspec.Raw(result), failure)
        with self._sending:
            self._answers.write(frame(answer))
            self._answers.flush()
        LIBC.malloc_trim(0)  # the holes that a page leaves between longer-lived blocks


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

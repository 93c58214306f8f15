"""The watcher's loop. It needs no orderly end, since every step survives a kill."""

import hashlib
import logging
import os
import socket
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NoReturn

from appliance.batch.output import writing
from appliance.batch.watch.arrivals import Arrivals
from appliance.batch.watch.claims import Claims
from appliance.batch.watch.delivery import Delivery, is_about_the_box
from appliance.batch.watch.settings import FolderSettings
from appliance.client import Client
from appliance.errors import BadOptionsError, UnreadableFileError
from appliance.service.errors import AlreadyRunningError, reportable

log = logging.getLogger(__name__)

WINDOW = 4  # files at once: enough to keep the box busy
POLLS_PER_SETTLING = 4
POLLING_SHARE = 0.1  # of the time, however many files wait and however slow the share
RETRY_SETTLINGS = 2  # between two tries of a claim, and between two questions about corrections
TRIES_PER_SECOND = 20  # of all claims together, so that a long review queue does not load the box
REPEAT_WARNING_SECONDS = 3600


def _lock(folder: Path) -> socket.socket:
    """A name in the kernel, not a file: it outlasts a share's absence, and not a kill."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(b"\0pagebox-watch-" + hashlib.sha256(os.fsencode(folder)).hexdigest().encode())
    except OSError as error:
        lock.close()
        raise AlreadyRunningError(f"another `pagebox watch` uses {folder}") from error
    return lock


class Watcher:
    def __init__(
        self,
        inbox: Path,
        out: Path,
        client: Client,
        given: FolderSettings,
        settle: float,
        deadline: float | None,
    ) -> None:
        inbox, out = inbox.resolve(), out.resolve()
        if not inbox.is_dir():
            raise UnreadableFileError(f"{inbox} is not a folder")
        if out == inbox:
            raise BadOptionsError(f"results in {out} would be read as input: choose another --out")
        self._locks = [_lock(inbox), _lock(out)]
        with writing(out):
            out.mkdir(parents=True, exist_ok=True)
        skipped = {str(path) for path in (inbox / "done", inbox / "failed", out)}
        self._arrivals = Arrivals(inbox, skipped, settle, self._warn)
        self._claims = Claims(inbox, out)
        self._delivery = Delivery(self._claims, client, given, deadline)
        self._settle = settle
        self._settled: deque[Path] = deque()
        self._reading = ThreadPoolExecutor(WINDOW)
        self._following = ThreadPoolExecutor(1)  # so that corrections never wait for a long file
        self._running: dict[Future[None], str] = {}
        self._in_window: set[str] = set()
        self._next_try: dict[str, float] = {}
        self._warned: dict[str, float] = {}

    def run(self) -> NoReturn:
        log.info("watching %s", self._claims.inbox)
        next_poll = 0.0
        while True:
            try:
                if (began := time.monotonic()) >= next_poll:
                    next_poll = began + self._settle / POLLS_PER_SETTLING
                    self._poll()
                    next_poll = max(next_poll, began + (time.monotonic() - began) / POLLING_SHARE)
                self._claim_more()
            except OSError as error:
                self._settled.clear()
                self._warn(f"waiting for the folders: {error}")
            self._collect(max(next_poll - time.monotonic(), 0))

    def _poll(self) -> None:
        claimed = set(self._claims.claimed())
        known = claimed.union(self._claims.recorded())
        self._in_window &= claimed
        self._next_try = {claim: self._next_try.get(claim, 0) for claim in known}
        for claim in known.difference(self._running.values()):
            if time.monotonic() >= self._next_try[claim]:
                self._start(claim, self._reading if claim in claimed else self._following)
        self._settled = deque(self._arrivals.poll())

    def _claim_more(self) -> None:
        """Files stay in sight while the box is away, since the window is full then."""
        while self._settled and len(self._in_window) < WINDOW:
            self._claims.check_out()
            path = self._settled.popleft()
            try:
                if self._arrivals.is_finished(path):
                    self._start(self._claims.claim(path), self._reading)
            except FileNotFoundError:
                continue
            except OSError as error:
                self._warn(f"cannot take {path}: {error.strerror}")

    def _start(self, claim: str, threads: ThreadPoolExecutor) -> None:
        if threads is self._reading:
            self._in_window.add(claim)
        self._running[threads.submit(self._delivery.advance, claim)] = claim

    def _collect(self, seconds: float) -> None:
        if not self._running:
            time.sleep(seconds)
        pause = max(RETRY_SETTLINGS * self._settle, len(self._next_try) / TRIES_PER_SECOND)
        for ended in wait(self._running, seconds, FIRST_COMPLETED).done:
            claim, error = self._running.pop(ended), ended.exception()
            self._next_try[claim] = time.monotonic() + pause
            if isinstance(error, Exception):
                cause = error if isinstance(error, OSError) else reportable(error)
                self._warn(f"a file waits, and will be tried again: {cause}")
            # A file that is stuck for a reason of its own must not hold up the others.
            if not (isinstance(error, Exception) and is_about_the_box(error)):
                self._in_window.discard(claim)

    def _warn(self, message: str) -> None:
        now = time.monotonic()
        if now >= self._warned.get(message, 0):
            self._warned = {text: end for text, end in self._warned.items() if end > now}
            self._warned[message] = now + REPEAT_WARNING_SECONDS
            log.warning("%s", message)

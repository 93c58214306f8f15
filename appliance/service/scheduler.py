"""Decides whose page is read next, and whether it is urgent."""

import asyncio
import itertools
from collections import Counter
from dataclasses import dataclass

# Somebody is probably waiting for a job this short, if its client has few others.
URGENT_PAGES, URGENT_JOBS = 4, 2


@dataclass(frozen=True, eq=False)
class PageTurn:
    client: str
    job: str
    urgent: bool
    granted: asyncio.Future[None]


class Scheduler:
    """Clients take turns by the page, and so do the jobs of one client.

    One slot beyond `slots` is kept for an urgent job, so that a receipt starts at once instead of
    waiting for someone else's dense page to end.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._waiting: list[PageTurn] = []
        self._running: list[PageTurn] = []
        self._served: dict[str, int] = {}  # the number of each client's last turn
        self._numbers = itertools.count(1)

    async def acquire(self, client: str, job: str, job_pages: int) -> PageTurn:
        jobs = {job, *(t.job for t in (*self._waiting, *self._running) if t.client == client)}
        urgent = job_pages <= URGENT_PAGES and len(jobs) <= URGENT_JOBS
        turn = PageTurn(client, job, urgent, asyncio.get_running_loop().create_future())
        self._waiting.append(turn)
        self._grant()
        try:
            await asyncio.shield(turn.granted)
        except asyncio.CancelledError:
            self.release(turn)
            raise
        return turn

    def release(self, turn: PageTurn) -> None:
        (self._running if turn.granted.done() else self._waiting).remove(turn)
        if all(other.client != turn.client for other in (*self._waiting, *self._running)):
            self._served.pop(turn.client, None)
        self._grant()

    def _grant(self) -> None:
        while turn := self._choose():
            self._waiting.remove(turn)
            self._served[turn.client] = next(self._numbers)
            self._running.append(turn)
            turn.granted.set_result(None)

    def _choose(self) -> PageTurn | None:
        clients = Counter(turn.client for turn in self._running)
        jobs = Counter(turn.job for turn in self._running)
        spare = len(self._running) - self._slots
        if spare > 0:
            return None
        able = (t for t in self._waiting if spare < 0 or (t.urgent and not jobs[t.job]))
        return min(
            able,
            key=lambda t: (clients[t.client], self._served.get(t.client, 0), jobs[t.job]),
            default=None,
        )

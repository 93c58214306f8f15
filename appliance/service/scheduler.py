"""Decides whose page is read next."""

import asyncio
from collections import Counter, deque
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class PageTurn:
    client: str
    job: str
    granted: asyncio.Future[None]


class Scheduler:
    """Clients take turns by the page, and so do the jobs of one client.

    One slot beyond `slots` is kept for a newcomer, so that a receipt starts at once instead of
    waiting for someone else's dense page to end.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._waiting: dict[str, deque[PageTurn]] = {}  # the client served longest ago comes first
        self._running: set[PageTurn] = set()

    async def acquire(self, client: str, job: str) -> PageTurn:
        turn = PageTurn(client, job, asyncio.get_running_loop().create_future())
        self._waiting.setdefault(client, deque()).append(turn)
        self._grant()
        try:
            await asyncio.shield(turn.granted)
        except asyncio.CancelledError:
            self.release(turn)
            raise
        return turn

    def release(self, turn: PageTurn) -> None:
        if turn in self._running:
            self._running.remove(turn)
        else:
            self._withdraw(turn)
        self._grant()

    def _grant(self) -> None:
        while turn := self._next():
            self._withdraw(turn)
            if turn.client in self._waiting:
                self._waiting[turn.client] = self._waiting.pop(turn.client)
            self._running.add(turn)
            turn.granted.set_result(None)

    def _withdraw(self, turn: PageTurn) -> None:
        self._waiting[turn.client].remove(turn)
        if not self._waiting[turn.client]:
            del self._waiting[turn.client]

    def _next(self) -> PageTurn | None:
        if not self._waiting or len(self._running) > self._slots:
            return None
        clients = Counter(turn.client for turn in self._running)
        jobs = Counter(turn.job for turn in self._running)
        client = min(self._waiting, key=clients.__getitem__)
        turn = min(self._waiting[client], key=lambda turn: jobs[turn.job])
        newcomer = client not in clients or (len(jobs) == 1 and turn.job not in jobs)
        return turn if newcomer or len(self._running) < self._slots else None

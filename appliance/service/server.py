"""Turns requests into calls on the job manager, and events into replies."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine
from functools import partial
from weakref import WeakValueDictionary

from appliance.document import SCHEMA_VERSION
from appliance.protocol import messages
from appliance.protocol.status import Status
from appliance.service.errors import BadRequestError, BusyError, reportable
from appliance.service.jobs import JobManager
from appliance.service.network.listener import Listener, Peer, PeerGoneError
from appliance.service.review.clerks import Clerk, Clerks
from appliance.service.review.queue import ReviewQueue
from appliance.service.review.requests import answer_clerk
from appliance.service.runner import Runner
from appliance.service.storage.job_folder import Job
from appliance.service.uploads import Payload, Upload
from appliance.worker.metrics import Metrics

log = logging.getLogger(__name__)

# Requests of one connection that await their reply. A peer that only sends must not fill memory.
MAX_UNANSWERED = 2000


def _file_in(request: messages.Request, frames: list[Payload]) -> Payload | None:
    whole = isinstance(request, messages.Parse | messages.Append) and request.size is None
    expected = int(whole or isinstance(request, messages.Piece))
    if len(frames) < expected or any(frame.content for frame in frames[expected:]):
        op = request.__struct_config__.tag
        due = "one frame, the file's bytes," if expected else "no frame"
        raise BadRequestError(f"`{op}` takes {due} after its header, and got {len(frames)}")
    return frames[0] if expected else None


def _release(frames: list[Payload]) -> None:
    for frame in frames:
        frame.release()


class Server:
    def __init__(
        self,
        jobs: JobManager,
        runner: Runner,
        review: ReviewQueue,
        clerks: Clerks,
        metrics: Metrics,
        status: Callable[[], Status],
        group: asyncio.TaskGroup,
    ) -> None:
        self._jobs = jobs
        self._runner = runner
        self._review = review
        self._clerks = clerks
        self._metrics = metrics
        self._status = status
        self._group = group
        self._job_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def listen(self, listener: Listener) -> None:
        while True:
            peer, frames = await listener.receive()
            header = bytes(frames[0].content[: messages.MAX_HEADER_BYTES + 1]) if frames else b""
            job_id = messages.id_in(header)
            if peer.connection.unanswered < MAX_UNANSWERED:
                self._spawn(peer, job_id, self._answer(peer, header, frames))
            else:
                _release(frames)
                refusal = messages.error_body(BusyError("too many requests await their reply"))
                with contextlib.suppress(PeerGoneError):
                    await peer.try_send(messages.address(job_id, None, refusal))
            await asyncio.sleep(0)

    def _spawn(
        self, peer: Peer, job_id: str | None, work: Coroutine[None, None, None]
    ) -> asyncio.Task[None]:
        def forget(_: asyncio.Task[None]) -> None:
            work.close()
            peer.connection.unanswered -= 1

        peer.connection.unanswered += 1
        task = self._group.create_task(self._reporting_errors(peer, job_id, work))
        task.add_done_callback(forget)
        return task

    async def _reporting_errors(
        self, peer: Peer, job_id: str | None, work: Coroutine[None, None, None]
    ) -> None:
        with contextlib.suppress(PeerGoneError):
            try:
                await work
                return
            except PeerGoneError:
                return
            except Exception as cause:  # one request must not end the daemon
                error = reportable(cause)
                log.info("refused a request: %s", error.code)
                self._metrics.count_refusal(error)
                reply = messages.address(job_id, None, messages.error_body(error))
            await peer.send(reply)

    async def _answer(self, peer: Peer, header: bytes, frames: list[Payload]) -> None:
        try:
            peer.check_enrolled()
            request = messages.decode_request(header)
            body = await self._carry_out(peer, request, _file_in(request, frames[1:]))
        finally:
            _release(frames)  # before the reply, which a slow reader could hold up
        if body:
            await peer.send(messages.address(request.id, None, body))

    async def _carry_out(
        self, peer: Peer, request: messages.Request, file: Payload | None
    ) -> bytes | None:
        if isinstance(request, messages.GetStatus):
            return messages.encode_body("status", status=self._status())
        if isinstance(request, messages.ReviewRequest):
            return await self._answer_review(peer, request)
        key = peer.caller.key(request.id)
        async with self._job_locks.setdefault(key, asyncio.Lock()):
            if not await self._act(peer, key, request, file):
                return None
        sheet = {"sheet": request.sheet} if isinstance(request, messages.Append) else {}
        return messages.encode_body("ok", op=request.__struct_config__.tag, **sheet)

    async def _answer_review(self, peer: Peer, request: messages.ReviewRequest) -> bytes:
        if isinstance(request, messages.GetCorrections):
            found = self._review.corrections(peer.caller.key(request.id))
            return messages.encode_body("corrections", corrections=found)
        window = request.clerk if isinstance(request, messages.ClerkRequest) else ""
        owner, reviewer = peer.caller.owner, peer.is_reviewer
        # A lesson bears on every client's results, so an ordinary key gives none.
        teach = self._runner.teach if reviewer or not peer.listener.keyring else None
        clerk = Clerk(f"{owner} {window}", None if reviewer else owner, teach)
        return await answer_clerk(self._clerks, self._review, clerk, request)

    async def _act(
        self, peer: Peer, key: str, request: messages.JobRequest, file: Payload | None
    ) -> bool:
        """Do what is asked. True means that `ok` is the reply; otherwise the job's events are."""
        jobs = self._jobs
        match request:
            case messages.Parse():
                upload = await self._upload(peer, key, request, file)
                self._subscribe(
                    peer, request.id, await jobs.submit(peer.caller, request, upload), -1
                )
                return False
            case messages.Open():
                job = await jobs.submit(peer.caller, request, None)
                self._subscribe(peer, request.id, job, -1, just_accept=True)
                return False
            case messages.Piece():
                assert file
                await jobs.receive_piece(peer.caller, peer.connection, request, file)
            case messages.Resume():
                self._subscribe(peer, request.id, jobs.find(key), request.after)
                return False
            case messages.Append():
                await jobs.append(key, request.sheet, await self._upload(peer, key, request, file))
            case messages.Close():
                jobs.close(jobs.find(key), request.sheets)
                if not peer.streams:
                    self._subscribe(peer, request.id, jobs.find(key), 0)
                    return False
            case messages.Cancel():
                jobs.cancel(jobs.find(key))
            case messages.Ack():
                jobs.acknowledge(key)
        return True

    async def _upload(
        self, peer: Peer, key: str, request: messages.Parse | messages.Append, file: Payload | None
    ) -> Upload:
        if file:
            return await self._jobs.receive_whole(peer.caller, request.id, file)
        return self._jobs.join_pieces(peer.connection, key, request.size or 0)

    def _subscribe(
        self, peer: Peer, job_id: str, job: Job, after: int, just_accept: bool = False
    ) -> None:
        """A connection has one stream for each job: asking again replaces it."""
        if not peer.connection.open:
            return
        streams = peer.connection.streams
        if earlier := streams.get(job.key):
            earlier.cancel()
        if peer.streams:
            work = self._stream(peer, job_id, job, after)
        else:
            work = self._reply_once(peer, job_id, job, just_accept)
        task = streams[job.key] = self._spawn(peer, job_id, work)
        task.add_done_callback(lambda _: streams.get(job.key) is task and streams.pop(job.key))

    async def _stream(self, peer: Peer, job_id: str, job: Job, after: int) -> None:
        async for seq in self._runner.follow(job, after):
            await peer.send_in_turn(partial(self._event_for, peer, job_id, job, seq))
            await asyncio.sleep(0)  # a long replay takes turns with everything else

    def _event_for(self, peer: Peer, job_id: str, job: Job, seq: int) -> bytes:
        peer.check_enrolled()
        return messages.address(job_id, seq, self._runner.event(job, seq))

    async def _reply_once(self, peer: Peer, job_id: str, job: Job, just_accept: bool) -> None:
        """The last event, carrying the pages. A stack's `open` cannot wait for that."""
        if just_accept:
            return await peer.send(self._event_for(peer, job_id, job, 0))
        *pages, last = [seq async for seq in self._runner.follow(job, 0)]
        reply = bytearray(self._event_for(peer, job_id, job, last)[:-1])
        reply += b',"schema":%d,"pages":[' % SCHEMA_VERSION
        for seq in pages:
            reply += b"," if seq > 1 else b""
            reply += messages.page_in(self._runner.event(job, seq))
            await asyncio.sleep(0)
        reply += b"]}"
        return await peer.send(reply)

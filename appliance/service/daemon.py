"""`pagebox serve`: the parts of the daemon put together, from start to clean stop."""

import asyncio
import contextlib
import logging
import resource
import signal
import time
from importlib.metadata import version
from pathlib import Path

from appliance.configuration import MEGABYTE, Configuration
from appliance.fingerprints import take_fingerprints
from appliance.protocol.status import Queue, Status
from appliance.service.errors import ConfigurationError
from appliance.service.jobs import JobManager
from appliance.service.network.listener import Listener, exclusive, listening
from appliance.service.notify import notify, ping_seconds
from appliance.service.review.clerks import Clerks
from appliance.service.review.queue import ReviewQueue
from appliance.service.runner import Runner
from appliance.service.server import Server
from appliance.service.storage.clock import Clock
from appliance.service.storage.disk import Disk
from appliance.service.storage.spool import Spool
from appliance.service.tasks import Setup
from appliance.worker.metrics import Metrics, percentiles
from appliance.worker.supervisor import Supervisor
from backends.atomic_files import make_folder

log = logging.getLogger(__name__)

HOUSEKEEPING_SECONDS = 10.0


class Daemon:
    def __init__(self, configuration: Configuration, spool: Spool) -> None:
        self._configuration = configuration
        self._spool = spool
        self._review = ReviewQueue(configuration.review, spool)
        self._version = version("pagebox")
        self._metrics = Metrics()
        setup = Setup(configuration, str(configuration.cache_folder), warm_up=True)
        self._supervisor = Supervisor(setup, self._metrics)

    async def run(self, listeners: list[Listener]) -> None:
        """Serve until cancelled.

        Requests are taken from the first moment; their work waits for the warm-up.
        """
        configuration, supervisor, metrics = self._configuration, self._supervisor, self._metrics
        async with supervisor.running() as group:
            self._runner = Runner(
                configuration, self._spool, supervisor, self._review, metrics, group
            )
            jobs = JobManager(configuration, self._spool, supervisor, self._runner, metrics)
            clerks = Clerks(configuration, self._review, supervisor)
            server = Server(jobs, self._runner, self._review, clerks, metrics, self._status, group)
            self._expire()
            if aside := len(self._spool.disk.list_set_aside()):
                log.warning("%d damaged items wait in %s/set-aside", aside, self._spool.disk.state)
            for listener in listeners:
                group.create_task(listener.gate.run())
                group.create_task(server.listen(listener))
            await supervisor.check_options(configuration.options)
            assert supervisor.runtime
            where = ", ".join(configuration.server.bind)
            ready = f"ready on {where}: {supervisor.runtime.target} on {supervisor.runtime.device}"
            log.info("%s", ready)
            notify(READY=1, STATUS=ready)
            await self._keep_house(jobs)

    async def _keep_house(self, jobs: JobManager) -> None:
        review_seconds = self._configuration.review.keep_hours * 3600
        pause = ping_seconds(min(HOUSEKEEPING_SECONDS, self._keep_seconds, review_seconds))
        while True:
            if not self._supervisor.stalled:
                notify(WATCHDOG=1)
            await asyncio.sleep(pause)
            self._expire()
            jobs.drop_abandoned_uploads()

    @property
    def _keep_seconds(self) -> float:
        return self._configuration.queue.keep_results_days * 86400

    def _expire(self) -> None:
        self._review.expire()
        self._spool.expire(self._keep_seconds)
        self._spool.disk.discard_leftovers()
        self._spool.clock.save_if_due()

    def _status(self) -> Status:
        metrics, worker, jobs = self._metrics, self._supervisor.worker, self._runner.live.values()
        runtime, site = self._supervisor.runtime, self._configuration
        prints = take_fingerprints(site, runtime.bundle_fingerprint) if runtime else None
        return Status(
            state="ready" if worker else "starting",
            version=self._version,
            uptime_seconds=round(time.monotonic() - metrics.started, 1),
            backend=runtime,
            worker_pid=worker.pid if worker else None,
            worker_memory_bytes=worker.memory if worker else 0,
            disk_free_bytes=self._spool.disk.free_bytes,
            queue=Queue(
                jobs=len(jobs),
                pages=sum(len(pages) for job in jobs for pages in job.unread.values()),
                bytes=sum(job.queued_bytes for job in jobs),
                limit_bytes=int(self._configuration.queue.max_queue_mb * MEGABYTE),
            ),
            review=self._review.counts if self._review.enabled else None,
            totals=metrics.totals,
            pages_per_minute=metrics.pages_per_minute(),
            page_seconds=percentiles(metrics.page_seconds),
            job_seconds=percentiles(metrics.job_seconds),
            stage_seconds={name: round(n, 3) for name, n in metrics.stage_seconds.items()},
            last_error=metrics.last_error,
            set_aside=len(self._spool.disk.list_set_aside()),
            fingerprints=prints,
        )


async def serve(configuration: Configuration) -> None:
    """Run until SIGTERM or SIGINT. Pages in flight are read again at the next start."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # one for each connection
    state = Path(configuration.paths.state).absolute()
    with contextlib.ExitStack() as stack:
        try:
            make_folder(state, 0o700)
            stack.enter_context(exclusive(state / "lock", str(state)))
        except OSError as error:
            raise ConfigurationError(f"cannot keep state in {state}: {error.strerror}") from error
        disk = Disk(state)
        spool = Spool(disk, Clock(disk))
        stack.callback(spool.clock.save)
        listeners = stack.enter_context(listening(configuration))
        running = asyncio.create_task(Daemon(configuration, spool).run(listeners))

        def stop() -> None:
            notify(STOPPING=1)
            running.cancel()

        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop_signal, stop)
        with contextlib.suppress(asyncio.CancelledError):
            await running
        log.info("stopped")

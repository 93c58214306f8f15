"""Which jobs are held, from their first flagged page until their time is up."""

import contextlib
import logging
import time

import msgspec

from appliance.configuration import ReviewSettings
from appliance.document import Page, Reason, Summary
from appliance.documents.reasons import derive_verdict
from appliance.protocol.review import Corrections, Waiting
from appliance.protocol.status import ReviewCounts
from appliance.service.errors import (
    BadRequestError,
    DamagedResultError,
    DiskFullError,
    UnknownJobError,
)
from appliance.service.review.case import Case
from appliance.service.review.store import CaseStore, JobLabel
from appliance.service.storage.job_folder import Job
from appliance.service.storage.spool import Spool

log = logging.getLogger(__name__)


class ReviewQueue:
    """The held jobs and their limits.

    Where a method takes `owner`, None stands for a reviewer, who sees every client's pages.
    """

    def __init__(self, settings: ReviewSettings, spool: Spool) -> None:
        self.enabled = settings.enabled
        self.store = CaseStore(spool.disk)
        self._clock = spool.clock
        self._settings = settings
        # By the job's name: why each page kept so far is held. One that is context has no reason.
        self._unfinished: dict[str, dict[int, list[Reason]]] = {}
        jobs = {job.name: job for job in spool.jobs.values()}
        with spool.disk.reporting_faults():
            for name in self.store.list_names():
                with contextlib.suppress(DamagedResultError):
                    self._restore(name, jobs.get(name))

    @property
    def counts(self) -> ReviewCounts:
        waiting = sum(len(label.waiting) for label in self.store.labels.values())
        return ReviewCounts(waiting, self.store.tally.expired_unseen)

    def has_room(self, held: bool) -> bool:
        """Whether one more page may be kept.

        Pages kept as context have room of their own, so that they crowd out no held one.
        """
        labels = self.store.labels.values()
        stored = self.counts.waiting if held else sum(label.context_pages for label in labels)
        coming = (bool(why) == held for kept in self._unfinished.values() for why in kept.values())
        return stored + sum(coming) < self._settings.max_pages

    def has_kept(self, job: Job, index: int) -> bool:
        return job.name in self.store.labels or index in self._unfinished.get(job.name, {})

    def keep(self, job: Job, encoded_page: bytes, picture: bytes, held: bool = True) -> None:
        """Store a page and its picture for review, before the page's file is erased."""
        if job.ended:
            return
        if not self.has_room(held):
            self.store.count_unseen(held)
            return
        page = msgspec.json.decode(encoded_page, type=Page)
        if held:
            page.mark_held()
        self.store.write_page(job.name, page, picture)
        self._unfinished.setdefault(job.name, {})[page.index] = page.review

    def hold(self, job: Job, summary: bytes) -> None:
        """The pages kept of a finished job begin to wait."""
        kept = sorted(self._unfinished.get(job.name, {}).items())
        if not (waiting := {index: why for index, why in kept if why}):
            return
        found = msgspec.json.decode(summary, type=Summary)
        case = Case(
            v=1,
            key=job.review_key or job.key,
            owner=job.owner,
            held=time.time(),
            waiting=waiting,
            approved=[],
            fields=found.fields,
            line_items=found.line_items,
            since=self._clock.now(),
            reasons=found.reasons,
            client=job.client,
            options=msgspec.structs.replace(job.options, password=None),
            kind=found.kind,
            taxes=found.taxes,
            supplier=found.supplier,
            documents=found.documents,
            context=[index for index, why in kept if not why],
        )
        self.store.save(job.name, case)
        del self._unfinished[job.name]

    def drop_unless_held(self, job: Job) -> None:
        if job.name not in self.store.labels:
            self._unfinished.pop(job.name, None)
            self.store.discard(job.name)

    def list_jobs(self, owner: str | None) -> list[tuple[str, JobLabel]]:
        """By name, oldest first."""
        if not self.enabled:
            raise BadRequestError("this box keeps no pages: set enabled = true under [review]")
        jobs = sorted(self.store.labels.items(), key=lambda item: item[1].since)
        return [(name, label) for name, label in jobs if owner in (None, label.owner)]

    def waiting(self, owner: str | None) -> list[Waiting]:
        return [
            Waiting(f"{name}-{index}", index, reasons, round(self.seconds_left(label)))
            for name, label in self.list_jobs(owner)
            for index, reasons in label.waiting.items()
        ]

    def find(self, ticket: str, owner: str | None) -> tuple[str, int]:
        """The job's name and the page that a ticket stands for."""
        name, _, index = ticket.partition("-")
        label = self.store.labels.get(name)
        if not (label and owner in (None, label.owner) and index.isdecimal()):
            raise UnknownJobError("this is not waiting: it was approved, or its time is up")
        return name, int(index)

    def corrections(self, key: str) -> Corrections:
        """What clerks have made of the latest job to have had this id."""
        held = [(one.since, name) for name, one in self.store.labels.items() if one.key == key]
        if not held:
            raise UnknownJobError("no page of this job is held for review, or its time is up")
        case = self.store.load(name := max(held)[1])
        return Corrections(
            waiting=sorted(case.waiting),
            pages=[self.store.read_page(name, index) for index in case.approved],
            fields=case.fields,
            line_items=case.line_items,
            verdict=None if case.reasons is None else derive_verdict(case.reasons),
            reasons=case.reasons or [],
            rejected=case.rejected,
            taxes=case.taxes,
            supplier=case.supplier,
            kind=case.kind,
            documents=case.documents,
            revision=case.revision,
        )

    def expire(self) -> None:
        labels = self.store.labels
        for name in [name for name, label in labels.items() if self.seconds_left(label) <= 0]:
            with contextlib.suppress(DiskFullError):
                label = self.store.erase(name)
                log.info("job %.8s expired in review: %d unseen", label.key, len(label.waiting))
                if label.waiting:
                    self.store.count_unseen(len(label.waiting))

    def seconds_left(self, label: JobLabel) -> float:
        return label.since + self._settings.keep_hours * 3600 - self._clock.now()

    def _restore(self, name: str, job: Job | None) -> None:
        store = self.store
        if job and not store.has_record(name):
            if job.ended:
                self.drop_unless_held(job)
            else:
                self._unfinished[name] = {
                    p.index: p.review for p in store.read_pictured_pages(name)
                }
            return
        case = store.load(name)
        if not case.since:
            case.since = self._clock.now()
            with contextlib.suppress(DiskFullError):
                store.save(name, case)
        store.note(name, case)
        store.erase_pictures(name, case)
        self._clock.advance_to(case.since)

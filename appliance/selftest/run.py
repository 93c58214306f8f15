"""The self-test from top to bottom."""

import asyncio
import os
import shutil
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec

from appliance.batch.local import local_reader
from appliance.client import AsyncClient
from appliance.configuration import Configuration, user_cache
from appliance.document import Document
from appliance.options import Options
from appliance.protocol.status import Runtime, Status
from appliance.selftest import machine
from appliance.selftest.findings import Finding, Grade, Report, worst
from appliance.selftest.known_pages import judge_page
from appliance.selftest.sheet import SHEET_SAMPLE, judge_scan, sample_of
from appliance.service.errors import UnreachableError
from backends.bundle import Bundle
from backends.errors import PageboxError

ReadFile = Callable[[Path], Awaitable[Document]]

SAMPLES = ("text", "turned", "table", "formula")
# A daemon that is warming up or busy has this long for each page, and for its status.
DAEMON_SECONDS = 600.0
POLL_SECONDS = 0.2
SEE_THE_LOG = "See `systemctl status pagebox` and `journalctl -u pagebox`."


class SelfTest:
    def __init__(
        self, configuration: Configuration, client: AsyncClient, show: Callable[[Finding], None]
    ) -> None:
        self.status: Status | None = None
        self._configuration = configuration
        self._client = client
        self._show = show
        self._findings: list[Finding] = []

    async def run(self, via: str, scan: Path | None, bundle_named: bool) -> Report:
        if via == "process":
            self._note(Finding("daemon", "PASS", "not asked for: reading in this process"))
        else:
            await self._find_daemon("FAIL" if via == "daemon" else "WARN")
        free = self.status.disk_free_bytes if self.status else self._free_bytes()
        self._note(machine.check_disk(self._configuration, free))
        self._note(machine.check_memory())
        self._note(machine.check_processor())
        if bundle := self._check_bundle(bundle_named):
            try:
                await self._read_pages(bundle, scan)
            except PageboxError as error:
                self._note(Finding("reading", "FAIL", str(error), SEE_THE_LOG))
        return Report(
            status=worst(*(found.status for found in self._findings)),
            via="daemon" if self.status else "process",
            checks=self._findings,
        )

    def _note(self, finding: Finding) -> Finding:
        self._findings.append(finding)
        self._show(finding)
        return finding

    async def _find_daemon(self, if_absent: Grade) -> None:
        where = ", ".join(box.endpoint for box in self._client.boxes)
        try:
            async with asyncio.timeout(DAEMON_SECONDS):
                while not (status := await self._client.status()).backend:
                    await asyncio.sleep(POLL_SECONDS)
        except (UnreachableError, TimeoutError):
            detail = f"none answers at {where}: reading in this process"
            self._note(Finding("daemon", if_absent, detail, SEE_THE_LOG))
        except PageboxError as error:
            detail = f"{error}: reading in this process"
            self._note(Finding("daemon", "FAIL", detail, "Name an enrolled key with --key."))
        else:
            self.status = status
            self._note(Finding("daemon", "PASS", f"Pagebox {status.version} at {where}"))

    def _free_bytes(self) -> int:
        state = Path(self._configuration.paths.state).absolute()
        return shutil.disk_usage(next(p for p in (state, *state.parents) if p.exists())).free

    def _check_bundle(self, named: bool) -> Bundle | None:
        """Unless one is named, the bundle to check is the one that the daemon runs."""
        folder = Path(self._configuration.paths.bundle)
        running = self.status and self.status.backend and self.status.backend.bundle
        if running and not named and os.access(running, os.R_OK):
            folder = Path(running)
        try:
            bundle = Bundle.open(folder)
            bundle.verify()
        except PageboxError as error:
            self._note(Finding("bundle", "FAIL", str(error), "On a box, run the installer again."))
            return None
        detail = f"{len(bundle.manifest.files)} files in {folder} match their hashes"
        same = not running or Path(running) == bundle.folder
        advice = f"The daemon runs another, {running}: restart it, or run this test there."
        self._note(Finding("bundle", "PASS" if same else "WARN", detail, advice))
        lack = bundle.describe_lack()
        roles = ", ".join(bundle.manifest.models)
        self._note(Finding("models", "WARN", lack) if lack else Finding("models", "PASS", roles))
        return bundle

    async def _read_pages(self, bundle: Bundle, scan: Path | None) -> None:
        if self.status:
            # Spelt out in full, so that the site's default options do not apply.
            plain = {field.encode_name: field.default for field in msgspec.structs.fields(Options)}

            async def send(path: Path) -> Document:
                return await self._client.parse(path, plain, deadline=DAEMON_SECONDS, hold=False)

            return await self._judge(bundle, self.status.backend, send, scan)
        async with local_reader(self._configuration, self._cache()) as reader:
            await reader.supervisor.started.wait()
            runtime = reader.supervisor.runtime
            return await self._judge(
                bundle, runtime, lambda path: reader.read(path, Options()), scan
            )

    def _cache(self) -> Path:
        """The daemon's own user tests the daemon's cache, where its TensorRT engines are."""
        state = Path(self._configuration.paths.state)
        ours = state.exists() and state.stat().st_uid == os.getuid()
        return self._configuration.cache_folder if ours else user_cache()

    async def _judge(
        self, bundle: Bundle, runtime: Runtime | None, read: ReadFile, scan: Path | None
    ) -> None:
        assert runtime
        self._note(machine.check_backend(runtime, set(bundle.targets)))
        grades = {}
        for name in SAMPLES:
            if name == "formula" and self._configuration.options.formulas == "off":
                # It would load the largest model, for which such a box may have no memory.
                self._note(Finding("formula page", "PASS", "left out: formulas are off here"))
                continue
            sample, began = sample_of(bundle, name), time.monotonic()
            page = (await read(bundle.checked_path(sample.file))).pages[0]
            finding = judge_page(f"{name} page", sample, page, time.monotonic() - began)
            grades[name] = self._note(finding).status
        if scan:
            try:
                page, sample = (await read(scan)).pages[0], sample_of(bundle, SHEET_SAMPLE)
                for finding in judge_scan(sample, scan, page, grades[SHEET_SAMPLE] != "FAIL"):
                    self._note(finding)
            except PageboxError as error:
                self._note(Finding("scan", "FAIL", str(error), "Scan again, to PNG, TIFF or PDF."))

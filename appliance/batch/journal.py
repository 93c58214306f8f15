"""The record of a folder's run: what is done, and the table of fields, flags and failures."""

import contextlib
import csv
import io
import os
from collections import Counter
from pathlib import Path
from typing import Literal

import msgspec

from appliance.batch.output import replacing, writing
from appliance.batch.plan import TABLE_NAME, BatchFile
from appliance.document import Document, Verdict
from appliance.render.csv_tables import escape_formula
from appliance.render.notices import list_reasons
from backends.errors import PageboxError

JOURNAL_NAME = ".pagebox-ledger.jsonl"
COLUMNS = (
    *("file", "status", "pages", "failed_pages", "flagged_pages", "review", "error"),
    *("verdict", "kind", "reasons"),
)


class Entry(msgspec.Struct, omit_defaults=True):
    v: Literal[1]
    name: bytes
    stamp: str  # the file's size and time of change, and its options; empty until it is read
    pages: int = 0
    failed_pages: list[int] = []
    flagged_pages: list[int] = []
    review: list[str] = []
    error: str = ""
    fields: dict[str, tuple[str, str]] = {}  # value and status
    verdict: Verdict | None = None
    kind: str = ""
    reasons: str = ""
    fingerprint: str = ""  # of the bundle, profiles and templates that read it; empty if unknown
    revision: int = 0  # of the corrections that its result has

    def __post_init__(self) -> None:
        if self.pages and self.verdict is None:  # it was recorded before there were verdicts
            doubts = self.flagged_pages or any(status != "ok" for _, status in self.fields.values())
            self.verdict = "rescan" if self.failed_pages else "review" if doubts else "accepted"

    @property
    def status(self) -> str:
        if self.error or not self.stamp:
            return "failed" if self.error else "pending"
        return "ok" if self.verdict == "accepted" else "review"

    def row(self, fields: list[str]) -> list[object]:
        lists = (self.failed_pages, self.flagged_pages, self.review)
        return [
            escape_formula(self.name.decode(errors="backslashreplace")),
            self.status,
            self.pages,
            *(" ".join(map(str, values)) for values in lists),
            *map(escape_formula, (self.error, self.verdict or "", self.kind, self.reasons)),
            *(escape_formula(cell) for name in fields for cell in self.fields.get(name, ("", ""))),
        ]


class Journal:
    """Records each file's outcome.

    A run only appends to it, so that an interruption can spoil no more than its last line.
    """

    def __init__(self, out: Path, suffix: str, settings: str, fingerprint: str = "") -> None:
        self._out = out
        self._suffix = suffix
        self._settings = settings
        self._fingerprint = fingerprint
        self._entries: dict[bytes, Entry] = {}
        self._stamps: dict[BatchFile, str] = {}
        self._revisions: dict[BatchFile, int] = {}
        decoder, written = msgspec.json.Decoder(Entry), 0
        with contextlib.suppress(FileNotFoundError), (out / JOURNAL_NAME).open("rb") as lines:
            for line in lines:
                with contextlib.suppress(msgspec.DecodeError):
                    entry = decoder.decode(line)
                    self._entries[entry.name] = entry
                    written += 1
        # An entry with no fingerprint is trusted, and takes today's so that a change is noticed.
        adopted = [e for e in self._entries.values() if fingerprint and not e.fingerprint]
        for entry in adopted:
            entry.fingerprint = fingerprint
        if adopted or written > 2 * len(self._entries):  # or most lines have been overruled
            with replacing(out / JOURNAL_NAME) as stream:
                stream.write(msgspec.json.Encoder().encode_lines(self._entries.values()))

    def is_done(self, item: BatchFile) -> bool:
        """Whether the file's result is up to date.

        The file is stamped now, before it is read, so that a later change is noticed.
        """
        name = os.fsencode(item.name)
        entry = self._entries.get(name)
        with contextlib.suppress(OSError):
            facts = os.stat(item.source)  # noqa: PTH116
            stamp = f"{facts.st_size} {facts.st_mtime_ns} {self._settings}"
            unchanged = entry and entry.stamp == stamp and self._is_current(entry)
            if unchanged and os.access(f"{self._out}/{item.name}{self._suffix}", os.F_OK):
                return True
            self._stamps[item] = stamp
        self._entries[name] = Entry(1, name, "")
        return False

    def _find_entry(self, item: BatchFile) -> Entry:
        return self._entries[os.fsencode(item.name)]

    def _is_current(self, entry: Entry) -> bool:
        """No new reading is better than what a person has checked."""
        return not entry.error and (
            self._fingerprint in ("", entry.fingerprint) or entry.revision > 0
        )

    def list_held(self, items: list[BatchFile]) -> list[tuple[BatchFile, int]]:
        """The files that are done and that a clerk may still change, each with its revision."""
        entries = ((item, self._find_entry(item)) for item in items)
        return [(item, e.revision) for item, e in entries if e.flagged_pages or e.revision]

    def expect_revision(self, item: BatchFile, revision: int) -> None:
        self._stamps[item] = self._find_entry(item).stamp
        self._revisions[item] = revision

    def record(
        self, item: BatchFile, document: Document | None, failure: PageboxError | None
    ) -> None:
        entry = Entry(1, os.fsencode(item.name), self._stamps.pop(item, "unknown"))
        entry.fingerprint, entry.revision = self._fingerprint, self._revisions.pop(item, 0)
        if failure:
            entry.error = f"{failure.code}: {failure}".encode(errors="backslashreplace").decode()
        if document:
            entry.pages, entry.verdict = len(document.pages), document.verdict
            entry.kind = document.kind or " ".join(str(one.kind) for one in document.documents)
            entry.reasons = list_reasons(document)
            entry.failed_pages, entry.flagged_pages = document.failed_pages, document.flagged_pages
            entry.review = sorted({reason for page in document.pages for reason in page.review})
            entry.fields = {name: (f.value or "", f.status) for name, f in document.fields.items()}
        self._entries[entry.name] = entry
        with writing(self._out / JOURNAL_NAME), (self._out / JOURNAL_NAME).open("ab") as stream:
            stream.write(b"\n" + msgspec.json.encode(entry))

    def count_verdicts(self, items: list[BatchFile]) -> Counter[Verdict | None]:
        return Counter(self._find_entry(item).verdict for item in items)

    def write_table(self, items: list[BatchFile]) -> None:
        entries = [self._find_entry(item) for item in items]
        fields = list(dict.fromkeys(name for entry in entries for name in entry.fields))
        text = io.StringIO()
        table = csv.writer(text)
        table.writerow(
            [*COLUMNS, *(escape_formula(f + end) for f in fields for end in ("", "_status"))]
        )
        table.writerows(entry.row(fields) for entry in entries)
        with replacing(self._out / TABLE_NAME) as stream:
            stream.write(text.getvalue().encode("utf-8-sig"))  # Excel needs the mark for Chinese

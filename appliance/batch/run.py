"""Takes a list of files through a reader, and writes and reports each result."""

import asyncio
import contextlib
import sys
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from appliance import render
from appliance.batch.journal import Journal
from appliance.batch.output import replacing, writing
from appliance.batch.plan import BatchFile, plan
from appliance.document import Document
from appliance.errors import BadOptionsError
from appliance.fingerprints import digest
from appliance.protocol.status import Fingerprints
from appliance.service import errors
from backends.errors import PageboxError

Outcomes = AsyncGenerator[tuple[BatchFile, Document | PageboxError], None]
# Takes the files, and a function to call for each page read.
FileReader = Callable[
    [list[BatchFile], Callable[[], None]], contextlib.AbstractAsyncContextManager[Outcomes]
]
AskFingerprints = Callable[[], Awaitable[Fingerprints | None]]
AskRevision = Callable[[Path], Awaitable[int]]

# These would fail every other file too.
FATAL = (
    BadOptionsError,
    errors.AccessDeniedError,
    errors.ConfigurationError,
    errors.UnreachableError,
)


@dataclass(frozen=True)
class Destination:
    out: Path | None
    format: render.Format
    password: str | None
    running_heads: bool = True

    def write(self, item: BatchFile, document: Document) -> None:
        how = (Path(item.source), self.password, self.running_heads)
        if self.out:
            with replacing(self.out / (item.name + render.suffix(self.format))) as stream:
                render.write(document, self.format, stream, *how)
        else:
            render.write(document, self.format, sys.stdout.buffer, *how)
            sys.stdout.buffer.flush()


async def read_concurrently(
    items: list[BatchFile], read: Callable[[Path], Coroutine[None, None, Document]], window: int
) -> Outcomes:
    """Read `window` files at once, and give their outcomes in order."""

    async def outcome(item: BatchFile) -> tuple[BatchFile, Document | PageboxError]:
        try:
            return item, await read(Path(item.source))
        except PageboxError as error:
            return item, error

    reading: deque[asyncio.Task[tuple[BatchFile, Document | PageboxError]]] = deque()
    try:
        for item in items:
            reading.append(asyncio.create_task(outcome(item)))
            if len(reading) > window:
                yield await reading.popleft()
        while reading:
            yield await reading.popleft()
    finally:
        for task in reading:
            task.cancel()
        await asyncio.gather(*reading, return_exceptions=True)


def describe_settings(format: render.Format, options: dict[str, object]) -> str:
    """A hash of the format and options.

    A result made with other settings does not count as done.
    """
    return digest([format, options | {"password": None}])


async def run(
    inputs: Sequence[Path],
    reader: FileReader,
    to: Destination,
    options: dict[str, object],
    ask: AskFingerprints,
    ask_revision: AskRevision | None = None,
) -> int:
    """Read the inputs and write their results. Gives the first failure's exit status, or 0."""
    render.check_available(to.format)
    items = todo = plan(inputs, to.out, render.suffix(to.format))
    journal = failure = None
    if to.out:
        with writing(to.out):
            to.out.mkdir(parents=True, exist_ok=True)
        if any(path.is_dir() for path in inputs):
            try:
                fingerprint = found.for_job(options) if (found := await ask()) else ""
            except PageboxError as error:  # the table must still show what is left to do
                fingerprint, failure = "", error
            settings = describe_settings(to.format, options) + (
                "" if to.running_heads else "-heads"
            )
            journal = Journal(to.out, render.suffix(to.format), settings, fingerprint)
            todo = [item for item in items if not journal.is_done(item)]
    elif len(items) > 1 and to.format in (*render.PICTURED, "hocr"):
        raise BadOptionsError(
            f"several {to.format} results cannot share standard output: use --out"
        )
    try:
        if failure:
            raise failure
        if journal and ask_revision:
            for item, known in journal.list_held(items):
                if (revision := await ask_revision(Path(item.source))) not in (0, known):
                    journal.expect_revision(item, revision)
                    todo.append(item)
        statuses = await _read_all(todo, reader, to, journal) if todo else []
    finally:
        if journal:
            journal.write_table(items)
    if journal:
        verdicts = journal.count_verdicts(items)
        if verdicts["review"] or verdicts["rescan"]:
            held = f"{verdicts['review']} to review, {verdicts['rescan']} to scan again"
            print(f"{verdicts['accepted']} accepted, {held}", file=sys.stderr)
        read, skipped = len(todo) - len(statuses), len(items) - len(todo)
        print(f"{read} read, {len(statuses)} failed, {skipped} already done", file=sys.stderr)
    return statuses[0] if statuses else 0


async def _read_all(
    todo: list[BatchFile], reader: FileReader, to: Destination, journal: Journal | None
) -> list[int]:
    statuses = []
    with _show_progress(len(todo)) as (file_done, page_done):
        async with reader(todo, page_done) as outcomes:
            async for item, outcome in outcomes:
                if isinstance(outcome, FATAL):
                    raise outcome
                document = outcome if isinstance(outcome, Document) else None
                if failure := await asyncio.to_thread(_deliver, item, outcome, to):
                    print(f"pagebox: {item.source}: {failure}", file=sys.stderr)
                    statuses.append(failure.exit_status)
                if journal:
                    journal.record(item, document, failure)
                file_done()
    return statuses


def _deliver(
    item: BatchFile, outcome: Document | PageboxError, to: Destination
) -> PageboxError | None:
    if isinstance(outcome, PageboxError):
        return outcome
    try:
        to.write(item, outcome)
        check_pages_read(outcome)
    except PageboxError as error:
        return error
    return None


def check_pages_read(document: Document) -> None:
    if failed := [(page.index, page.error.message) for page in document.pages if page.error]:
        index, cause = failed[0]
        raise errors.PagesFailedError(
            f"{len(failed)} of {len(document.pages)} pages failed; page {index + 1}: {cause}"
        )


@contextlib.contextmanager
def _show_progress(files: int) -> Iterator[tuple[Callable[[], None], Callable[[], None]]]:
    if not sys.stderr.isatty():
        yield lambda: None, lambda: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "files, {task.fields[pages]} pages",
    )
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=files, pages=0)
        yield (
            lambda: bar.advance(task),
            lambda: bar.update(task, pages=bar.tasks[0].fields["pages"] + 1),
        )

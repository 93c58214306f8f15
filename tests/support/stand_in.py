"""A pipeline with no models, for exercising the daemon by itself.

A file is the line `PAGES`, then one line for each page. A line is the page's text, and its first
word may also be an order: `sleep SECONDS`, `wait FILE`, `grow MEGABYTES`, `crash`,
`crash-once FILE`, `lose-gpu-once FILE`, `raise`, `nan`, `words COUNT` or `flag`
(`flag unseen` has no picture). `typed` is followed by a whole page, with ¶ between its lines.
"""

import math
import os
import signal
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from appliance.document import Block, Field, Line, Page, Summary, Word
from appliance.errors import BadOptionsError, NotADocumentError, PasswordError, UnreadableFileError
from appliance.options import Options
from appliance.protocol.status import Runtime
from appliance.service.tasks import Setup
from backends.errors import GpuLostError

NAME = "tests.support.stand_in:StandIn"
BOX = (0, 0, 100, 10)


def document(*pages: str) -> bytes:
    return "\n".join(("PAGES", *pages)).encode()


def typed_document(*pages: str) -> bytes:
    return document(*("typed " + page.replace("\n", "¶") for page in pages))


class StandIn:
    def __init__(self, setup: Setup) -> None:
        self.runtime = Runtime("", "stand-in", "no device", {}, {})
        self._ballast: list[bytes] = []
        self._configuration = setup.configuration

    def check_options(self, options: Options) -> None:
        if options.fields not in (None, "first_page", "invoice"):
            raise BadOptionsError(f"no field profile named {options.fields}")

    def count_pages(self, path: Path, options: Options) -> int:
        return len(self._lines(path, options))

    def read_page(self, path: Path, index: int, options: Options) -> Page:
        text = self._lines(path, options)[index]
        page = Page(index, "ok", 100, 100, blocks=[Block("text", BOX, text, 1.0)])
        match text.split():
            case ["sleep", seconds, *_]:
                time.sleep(float(seconds))
            case ["wait", file, *_]:
                Path(f"{file}.{os.getpid()}").touch()  # shows who is waiting
                while not Path(file).exists():
                    time.sleep(0.005)
            case ["grow", megabytes, *_]:
                self._ballast.append(b"x" * (int(megabytes) << 20))
            case ["crash-once", file, *_] if not Path(file).exists():
                Path(file).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            case ["lose-gpu-once", file] if not Path(file).exists():
                Path(file).touch()
                raise GpuLostError("the GPU has fallen off the bus")
            case ["crash", *_]:
                os.kill(os.getpid(), signal.SIGKILL)
            case ["raise", *_]:
                raise ValueError(text)
            case ["nan", *_]:
                page.confidence = math.nan
            case ["words", count, *_]:
                line = Line("word " * 10, BOX, 1.0, [Word("word", BOX, 1.0)] * 10)
                page.blocks[0].lines = [line] * (int(count) // 10)
            case ["flag", *_]:
                page.review = ["low_confidence"]
            case ["typed", *_]:
                from tests.support.typed_pages import typed

                page = typed(text.removeprefix("typed ").replace("¶", "\n"), index)
        return page

    def picture(self, path: Path, index: int, options: Options) -> bytes:
        if (text := self._lines(path, options)[index]).startswith("flag unseen"):
            raise ValueError(text)
        return b"picture of " + text.encode()

    def finish_document(self, pages: Iterable[Page], options: Options) -> Summary:
        if options.fields == "invoice":
            from appliance.pipeline import finish_document

            return finish_document(list(pages), options, self._open_site())
        summary = Summary()
        for page in pages:
            if page.error:
                summary.failed_pages.append(page.index)
            if page.review:
                summary.flagged_pages.append(page.index)
            if options.fields and page.index == 0:
                text = page.blocks[0].text
                summary.fields = {"first_page": Field(text, text, "ok", 1.0, 0)}
        return summary

    def learn_layout(self, approval) -> None:
        self._open_site().learn(approval)

    def _open_site(self):
        from appliance.documents.suppliers.site import Site

        return Site.open(self._configuration)

    def _lines(self, path: Path, options: Options) -> list[str]:
        if not path.is_file():
            raise UnreadableFileError("there is no such file")
        header, lines = _split(path, path.stat().st_ctime_ns)
        if header == "LOCKED" and not options.password:
            raise PasswordError("the file needs a password")
        if header not in ("PAGES", "LOCKED"):
            raise NotADocumentError("this is not a document")
        return lines


@lru_cache(8)
def _split(path: Path, changed: int) -> tuple[str, list[str]]:
    """Remembered, so that a page of a long file costs no more than one of a short file."""
    header, *lines = path.read_bytes().decode(errors="replace").split("\n")
    return header.rstrip("\0"), lines

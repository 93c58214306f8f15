"""A site's own `worker.pipeline`, written for the release. It runs unchanged in both trees.

A file has one line for each page. A page is flagged if it starts with `flag`, fails if it starts
with `fail`, and waits for FILE if it is `wait FILE`. A file that starts with `locked` needs the
password `secret`.
"""

import time
from pathlib import Path

from appliance.document import Block, Field, Page, Summary
from appliance.errors import DamagedFileError, NotADocumentError, PasswordError
from appliance.service.tasks import Runtime

NAME = f"{__name__}:SitePipeline"
BOX = (0, 0, 100, 10)


class SitePipeline:
    def __init__(self, setup):
        self.runtime = Runtime(setup.configuration.paths.bundle, "site", "no device", {}, {})

    def check_options(self, options):
        pass

    def count_pages(self, path, options):
        return len(_lines(path, options))

    def read_page(self, path, index, options):
        text = _lines(path, options)[index]
        order, _, argument = text.partition(" ")
        if order == "fail":
            raise DamagedFileError("the page is torn")
        while order == "wait" and not Path(argument).exists():
            time.sleep(0.02)
        review = ["low_confidence"] if order == "flag" else []
        return Page(index, "ok", 100, 100, review=review, blocks=[Block("text", BOX, text, 1.0)])

    def picture(self, path, index, options):
        return f"picture of {_lines(path, options)[index]}".encode()

    def finish_document(self, pages, options):
        pages = list(pages)
        title = pages[0].blocks[0].text
        return Summary(
            failed_pages=[page.index for page in pages if page.error],
            flagged_pages=[page.index for page in pages if page.review],
            fields={"title": Field(title, title, "ok", 1.0, 0, BOX)} if options.fields else {},
        )


def _lines(path, options):
    lines = path.read_text().splitlines()
    if lines == ["not a scan"]:
        raise NotADocumentError("this is not a document")
    if lines[0] == "locked" and options.password != "secret":
        raise PasswordError("the file needs a password")
    return lines

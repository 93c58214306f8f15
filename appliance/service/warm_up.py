"""Before the daemon is ready, known pages pay for every first run, late import and late load."""

import contextlib
import os
from pathlib import Path

from appliance import pipeline
from appliance.errors import PageboxError
from appliance.models.loader import Models
from appliance.options import Options

INVOICE = ("Northwind Traders Ltd", "Invoice No. 1042", "Date: 3 March 2024", "Total $1,284.50")
PROFILES = ("invoice", "receipt", "contract")


def warm_up(models: Models) -> None:
    models.warm_up()
    bundle = models.backend.bundle
    if not (models.reads_lines and (sample := bundle.manifest.samples.get("table"))):
        return
    pipeline.read_page(models, bundle.checked_path(sample.file), 0, Options(formulas="off"))
    with os.fdopen(os.memfd_create("invoice"), "wb", buffering=0) as file:
        file.write(_make_pdf())
        options = Options(formulas="off", split=True)
        page = pipeline.read_page(models, Path(f"/dev/fd/{file.fileno()}"), 0, options)
    for wanted in options, *(Options(fields=name) for name in PROFILES):
        with contextlib.suppress(PageboxError):  # a site's broken profile fails only its own jobs
            pipeline.finish_document([page], wanted)


def _make_pdf() -> bytes:
    import pymupdf  # here, since `parse` starts sooner without it

    with pymupdf.open() as document:
        document.new_page().insert_text((72, 100), INVOICE, lineheight=2)
        return bytes(document.tobytes())

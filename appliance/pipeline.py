"""The three functions that do the work. The command line, the daemon and Ray only call these."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from appliance.document import Extent, Failure, Page, Summary
from appliance.documents.factur_x import attach_invoice
from appliance.documents.rereading import reread_names
from appliance.documents.splitting.cuts import find_second_document
from appliance.documents.splitting.pieces import read_pieces
from appliance.documents.splitting.stack import summarise_stack
from appliance.documents.summary import summarise
from appliance.documents.suppliers.site import Site
from appliance.documents.verdict import waive_doubts
from appliance.engines import fast
from appliance.engines.assembly import assemble_page, choose_engine
from appliance.engines.formulas import read_formula_crop
from appliance.errors import PageboxError
from appliance.intake import files
from appliance.layout.outline import build_outline, join_paragraphs, keep_first_words
from appliance.models.loader import Models
from appliance.options import Options
from appliance.stages import stage
from appliance.tables.joining import join_tables
from appliance.templates.cache import TemplateCache


def count_pages(path: Path, options: Options) -> int:
    return files.count_pages(path, options.password)


def read_page(
    models: Models, path: Path, index: int, options: Options, templates: TemplateCache | None = None
) -> Page:
    """A page that cannot be decoded comes back with its error. Threads may call this at once."""
    engine = choose_engine(models, options)
    try:
        with stage("decode"):
            scan = files.load_page(path, index, options.password)
    except PageboxError as error:
        return Page(index, "error", error=Failure(error.code, str(error)))
    if options.subject == "formula":
        reading = read_formula_crop(models.formula, scan, options.rotation)
    elif engine == "unified":
        from appliance.engines.unified import engine as unified

        reading = unified.read_scan(models, scan, options)
    else:
        find_form = partial(templates.read, models) if templates else lambda _: None
        reading = fast.read_scan(models, scan, options, find_form)
    page = assemble_page(index, scan, engine, reading)
    if options.wants_fields:
        if engine == "fast" and options.subject == "page":
            if options.fields and (index == 0 or options.split):
                reread_names(models.reader, reading.image, page, options.fields)
            read = partial(fast.read_scan, models, options=options, find_form=lambda _: None)
            page = read_pieces(page, scan, reading, read)
        waive_doubts(page)
        if index == 0:
            attach_invoice(page, path, options.password)
    return page


def finish_document(
    pages: Iterable[Page],
    options: Options,
    site: Site | None = None,
    extents: list[Extent] | None = None,
) -> Summary:
    """`extents` are a person's own cuts of a stack, whose pages are held a document at a time."""
    if options.split:
        return summarise_stack(pages, options, site or Site(), extents)
    kept = list(pages if options.fields else map(keep_first_words, pages))
    second = find_second_document(kept) if options.fields else None
    summary = summarise(kept, options, site or Site(), second)
    summary.tables, summary.paragraphs = join_tables(kept), join_paragraphs(kept)
    summary.outline = build_outline(kept)
    return summary

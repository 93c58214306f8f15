"""From a stack's pages to its documents, each with its own kind, fields and verdict."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from appliance.document import Extent, Page, Subdocument, Summary, VerdictReason
from appliance.documents.reasons import derive_verdict, settle_verdict
from appliance.documents.splitting.cuts import SEPARATOR, SURE_CUT, PageRun, Splitter
from appliance.documents.splitting.site_kinds import SiteKinds, name_profile
from appliance.documents.summary import summarise
from appliance.documents.suppliers.site import Site
from appliance.documents.verdict import doubt_page
from appliance.errors import BadOptionsError
from appliance.layout.outline import build_outline, join_paragraphs
from appliance.options import Options
from appliance.tables.joining import join_tables

_SURE_KIND = 0.7
_SURELY_OTHER = 0.95  # at which a kind overrules the profile that was asked for
_BILLS = {"invoice", "receipt"}


def summarise_stack(
    pages: Iterable[Page], options: Options, site: Site, extents: list[Extent] | None
) -> Summary:
    """Cut the pages into documents and summarise each. `extents` are a person's own cuts."""
    splitter, stack = Splitter(SiteKinds.find()), Summary()
    runs = splitter.split(pages) if extents is None else _gather_extents(splitter, pages, extents)
    for run in runs:
        if run.kind == SEPARATOR:
            stack.separator_pages += [page.index for page in run.pages]
            stack.reasons += [r for page in run.pages for r in doubt_page(page, fields_wanted=True)]
            continue
        document = _summarise_run(run, options, site, asked=extents is not None)
        document.reasons = [replace(r, document=len(stack.documents)) for r in document.reasons]
        stack.documents.append(document)
        stack.reasons += document.reasons
        stack.failed_pages += [page.index for page in run.pages if page.status == "error"]
        stack.tables += join_tables(run.pages)
        stack.outline += build_outline(run.pages)
        stack.paragraphs += join_paragraphs(run.pages)
    settle_verdict(stack)
    return stack


def _gather_extents(
    splitter: Splitter, pages: Iterable[Page], extents: list[Extent]
) -> Iterator[PageRun]:
    by_index = {page.index: page for page in pages}
    for extent in extents:
        if not extent.pages or not by_index.keys() >= set(extent.pages):
            raise BadOptionsError("a document needs pages, and only such as the stack has")
        first, *later = (by_index[index] for index in extent.pages)
        views = zip(first.view_pieces(), first.pieces, strict=True)
        first = next((view for view, piece in views if piece.bbox == extent.bbox), first)
        run = splitter.gather([first, *later], extent.bbox)
        run.kind = extent.kind or run.kind
        yield run


def _summarise_run(run: PageRun, options: Options, site: Site, asked: bool) -> Subdocument:
    kind, sureness = run.name_kind()
    profile = options.fields or name_profile(kind)
    # Without fields, the text is what is wanted, and any doubt about it counts.
    pages = run.pages if profile else [replace(p, review=p.review + p.doubts) for p in run.pages]
    found = summarise(pages, replace(options, fields=profile), site)
    reasons, first = found.reasons + list(_doubt_cuts(run)), run.pages[0].index
    if not options.fields and sureness < _SURE_KIND:
        reasons.append(VerdictReason("unsure_kind", f"it may be no `{kind}`", first))
    if options.fields and not asked and _overrules(run, options.fields):
        reasons.append(VerdictReason("other_kind", f"it seems to be of the kind `{kind}`", first))
    elif options.fields or not run.kind:  # a template's or a person's kind stands otherwise
        kind = found.kind or kind
    return Subdocument(
        pages=[page.index for page in run.pages],
        kind=kind,
        bbox=run.bbox,
        confidence=round(min((max(gap.cut, 1 - gap.cut) for gap in run.gaps), default=1.0), 3),
        verdict=derive_verdict(reasons),
        reasons=sorted(reasons, key=lambda reason: reason.page),
        supplier=found.supplier,
        fields=found.fields,
        line_items=found.line_items,
        taxes=found.taxes,
    )


def _overrules(run: PageRun, profile: str) -> bool:
    """Whether the document is surely of another kind than the profile that was asked for.

    Invoices and receipts shade into each other, and a site's profile may be for anything.
    """
    kind, sureness = run.name_kind()
    known = bool(run.beliefs) and not run.kind and profile in run.beliefs[0]
    return known and sureness >= _SURELY_OTHER and kind != profile and {kind, profile} != _BILLS


def _doubt_cuts(run: PageRun) -> Iterator[VerdictReason]:
    own = {page.index for page in run.pages}
    for gap in (gap for gap in run.gaps if 1 - SURE_CUT < gap.cut < SURE_CUT):
        message = (
            f"pages {gap.before + 1} and {gap.after + 1} may be of "
            f"{'one document' if gap.cut >= 0.5 else 'two documents'}"
        )
        yield from (VerdictReason("unsure_cut", message, p) for p in gap[:2] if p in own)

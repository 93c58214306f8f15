"""Has the worker read a held document again: turned, cut elsewhere, or as another kind."""

import msgspec

from appliance.document import Extent, Page, Subdocument, Summary, VerdictReason
from appliance.options import Turn
from appliance.service.errors import BadRequestError
from appliance.service.review.case import Case, Unit
from appliance.service.review.store import CaseStore
from appliance.worker.supervisor import Supervisor


def plan_cut(case: Case, page: int) -> tuple[list[Unit], list[Extent]]:
    """Make a document start at `page` or, if one does, join it to the one before."""
    units = [unit for unit in case.list_units() if unit.positions]
    at = next((at for at, unit in enumerate(units) if page in unit.pages), None)
    if at is None or page == units[0].first:
        raise BadRequestError("no cut can be made there: only a job sent with `split` has cuts")
    chosen = units[at - 1 : at + 1] if page == units[at].first else [units[at]]
    pages = [index for unit in chosen for index in unit.pages]
    if any(len(unit.positions) > 1 for unit in chosen) or not case.kept.issuperset(pages):
        raise BadRequestError("these pages cannot be regrouped: reject the document instead")
    if len(chosen) > 1:
        return chosen, [Extent(pages=pages)]
    cut = pages.index(page)
    return chosen, [Extent(pages=pages[:cut]), Extent(pages=pages[cut:])]


async def turn_page(
    worker: Supervisor, store: CaseStore, name: str, case: Case, index: int, turn: Turn
) -> Page:
    """Read a held page again from its picture, and keep what only its file could tell."""
    old = store.read_page(name, index)
    if old.pieces:
        raise BadRequestError("each paper on this scan was turned by itself: reject it instead")
    options = msgspec.structs.replace(case.options, rotation=turn)
    page = await worker.read_picture(store.picture_path(name, index), old, options)
    if page.error:
        raise BadRequestError(f"the page could not be read again: {page.error.message}")
    page.size_points, page.notes, page.form_values = old.size_points, old.notes, old.form_values
    page.embedded_invoice = old.embedded_invoice
    page.review += [reason for reason in old.review if reason == "incomplete_file"]
    return page


async def extract_again(
    worker: Supervisor, case: Case, pages: list[Page], extents: list[Extent]
) -> list[Subdocument]:
    """Find the pages' fields anew.

    With no `extents`, the pages are those kept of a job that was not split.
    """
    encoded = [msgspec.Raw(msgspec.json.encode(page)) for page in pages]
    answer = await worker.finish_document(encoded, case.options, extents)
    found = msgspec.json.decode(answer, type=Summary)
    if extents:
        return found.documents
    case.kind, indices = found.kind, [page.index for page in pages]
    elsewhere = [r for r in case.reasons or () if r.page not in indices and not r.field]
    whole = Subdocument(pages=indices, reasons=found.reasons + elsewhere, fields=found.fields)
    whole.line_items, whole.taxes, whole.supplier = found.line_items, found.taxes, found.supplier
    return [whole]


def hold_again(case: Case, documents: list[Subdocument], pages: list[Page]) -> None:
    """Make the documents wait again.

    Their fields are new, so a person looks at each of them, even at one with no doubt.
    """
    by_index = {page.index: page for page in pages}
    for document in documents:
        first = min(by_index.keys() & document.pages)
        if not document.reasons:
            document.reasons.append(VerdictReason("read_again", "it was read again", first))
        held = {reason.page for reason in document.reasons}
        held.update(case.waiting.keys() & document.pages, set(case.approved) & {*document.pages})
        for index in held & by_index.keys():
            by_index[index].mark_held()
            case.release([index])
            case.waiting[index] = by_index[index].review

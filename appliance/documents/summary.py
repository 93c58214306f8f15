"""From a document's pages to its fields, its kind and the verdict."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from appliance.document import EmbeddedInvoice, Field, Page, Summary, VerdictReason
from appliance.documents.embedded import hold_against_print
from appliance.documents.form_fields import read_form_fields
from appliance.documents.identity.reading import read_identity
from appliance.documents.reasons import doubt_fields, settle_verdict
from appliance.documents.statements.reading import read_statement
from appliance.documents.suppliers.site import Site
from appliance.documents.taxes import find_taxes
from appliance.documents.verdict import doubt_legibility, doubt_page, doubt_unread_ink
from appliance.fields import read_fields
from appliance.fields.catalogue import find_locale, find_profile
from appliance.fields.line_items.selection import find_targets
from appliance.fields.profile import LINE_ITEMS, NUMERIC, Profile, blank_field
from appliance.fields.text import DocumentText
from appliance.options import Options


def summarise(
    pages: list[Page], options: Options, site: Site, second: int | None = None
) -> Summary:
    """One document's fields and verdict. `second` is the page where another starts, if any does."""
    summary = Summary()
    summary.reasons = [r for page in pages for r in doubt_page(page, options.fields is not None)]
    if options.fields is not None:
        _read_fields(summary, pages, options.fields, options, site, second)
    summary.failed_pages = [page.index for page in pages if page.status == "error"]
    settle_verdict(summary)
    return summary


def _read_fields(
    summary: Summary, pages: list[Page], name: str, options: Options, site: Site, second: int | None
) -> None:
    profile = find_profile(name)
    text = DocumentText.read(pages, profile, find_locale(options.locale or profile.locale))
    summary.kind = name
    if profile.kind == "id":
        summary.fields = read_identity(pages, text, profile, read_fields(text, profile, options)[0])
    elif profile.kind == "bank_statement" and profile.items:
        summary.fields, _ = read_fields(text, replace(profile, items=None, required=[]), options)
        summary.reasons += read_statement(summary, text, profile, profile.items)
    else:
        summary.fields, summary.line_items = site.read_fields(text, profile, options)
    summary.fields = read_form_fields(summary.fields, pages, text, profile)
    # A stack of files may have several, of which all but one will differ from the fields.
    embedded = {
        p.index: e for p in pages if profile.kind == "invoice" and (e := p.embedded_invoice)
    }
    for invoice in embedded.values():
        summary.reasons += hold_against_print(summary, invoice, text, profile)
    if "total" in profile.fields:
        summary.reasons += _settle_kind(summary, profile, text)
    summary.reasons += _compare_kinds(summary, embedded)
    summary.reasons += site.settle_supplier(summary, profile)
    summary.taxes = find_taxes(summary, text, profile)
    if second is not None:
        _doubt_all(summary, second)
    _mark_required(summary, profile)
    summary.reasons += _doubt_required(summary, profile, pages)


def _doubt_all(summary: Summary, second: int) -> None:
    """Put every field in doubt, since any value may be the second document's."""
    for fields in (summary.fields, *summary.line_items, *summary.taxes):
        for field in fields.values():
            field.doubt("the file seems to hold more than one document")
    message = "another document seems to start here; `split` reads each by itself"
    summary.reasons.append(VerdictReason("several_documents", message, second))


def _mark_required(summary: Summary, profile: Profile) -> None:
    required: list[Field] = []
    for name in profile.required_fields:
        if name in profile.fields:
            required.append(summary.fields.setdefault(name, blank_field(profile.fields[name].type)))
        elif profile.items:
            required += [item[profile.items.key] for item in summary.line_items]
    for field in required:
        field.required = True


def _settle_kind(summary: Summary, profile: Profile, text: DocumentText) -> Iterator[VerdictReason]:
    """Set the kind of a credit note or of what is no bill, and hold it unless its sign shows that.

    Signs are given as printed, so a program that knows no kinds would pay a credit note.
    """
    from appliance.documents.kinds import find_other_kind, is_negative  # slow to compile

    negative = is_negative(summary.fields.get("total"))
    if negative and profile.kind == "invoice":
        summary.kind = "credit_note"
    elif other := find_other_kind(text.rows):
        summary.kind, page = other
        if summary.kind == "other":
            yield VerdictReason("other_kind", "its title is not that of a bill", page)
        elif not negative:
            yield VerdictReason("credit_note", "it is a credit note, with no minus sign", page)


def _compare_kinds(
    summary: Summary, embedded: dict[int, EmbeddedInvoice]
) -> Iterator[VerdictReason]:
    for page, invoice in embedded.items():
        if invoice.kind not in ("invoice", summary.kind):
            summary.kind = invoice.kind
            message = f"its embedded data give its kind as `{invoice.kind}`, unlike its print"
            yield VerdictReason("embedded_differs", message, page)


def _doubt_required(summary: Summary, profile: Profile, pages: list[Page]) -> list[VerdictReason]:
    printed = [page.index for page in pages if page.status == "ok"]
    if not printed:
        blank = [page.index for page in pages if page.status == "blank"]
        return [VerdictReason("blank", "nothing is printed on it", page) for page in blank[:1]]
    ends = sorted({printed[0], printed[-1]})
    reasons = list(doubt_fields(summary.fields, summary.line_items, ends))
    if LINE_ITEMS in profile.required_fields and (fault := _find_fault_in_items(summary, profile)):
        reasons.append(VerdictReason("items_incomplete", fault, ends[0]))
    cells = (cell for item in summary.line_items for cell in item.values())
    required = [field for field in (*summary.fields.values(), *cells) if field.required]
    reasons += [reason for page in pages for reason in doubt_unread_ink(page, required)]
    held = {reason.page for reason in reasons}
    return reasons + [r for page in pages if page.index in held for r in doubt_legibility(page)]


def _find_fault_in_items(summary: Summary, profile: Profile) -> str | None:
    """Why the list of items may be incomplete, even if each of them is right."""
    if not (profile.items and summary.line_items):
        return "no line items were found"
    sums = {n: Decimal(f.value) for n, f in summary.fields.items() if f.value and f.type in NUMERIC}
    targets, key = find_targets(profile, sums), profile.items.key
    if targets and sum(Decimal(item[key].value or 0) for item in summary.line_items) not in targets:
        return "the line items do not add up"
    return None

"""What every format says about a page that failed or that a person should check."""

from appliance.document import Field, Page, Reason, Summary
from appliance.documents.reasons import EXPLANATIONS, derive_verdict


def explain(reasons: list[Reason]) -> str:
    return "; ".join(EXPLANATIONS.get(reason, reason.replace("_", " ")) for reason in reasons)


def notice(page: Page, document: Summary) -> str | None:
    """Why the page failed or is held, if it is.

    One line, in which pages count from 1 as people count them.
    """
    if page.status == "error":
        cause = one_line(page.error.message) if page.error else "cause unknown"
        return f"Page {page.index + 1} could not be read: {cause}"
    reasons = document.reasons_on(page.index)
    # A verdict that was derived from flags knows less than the page does.
    causes = [explain(page.review) if r.code == "flagged" else r.message for r in reasons]
    if causes := causes or ([explain(page.review)] if page.review else []):
        rescan = derive_verdict(reasons) == "rescan"
        need = "should be scanned again" if rescan else "needs review"
        return one_line(f"Page {page.index + 1} {need}: {'; '.join(causes)}")
    return None


def list_reasons(document: Summary) -> str:
    """Each once, however many pages it holds for."""
    return one_line("; ".join(dict.fromkeys(reason.message for reason in document.reasons)))


def group_fields(document: Summary) -> list[tuple[str, dict[str, Field]]]:
    """The file's own fields, with no name; or those of each document, named by kind and pages."""
    groups = [("", document.fields)] if document.fields else []
    for number, one in enumerate(document.documents, 1):
        pages = "-".join(dict.fromkeys(str(index + 1) for index in (one.pages[0], one.pages[-1])))
        groups.append((one_line(f"Document {number}: {one.kind}, p. {pages}"), one.fields))
    return groups


def field_text(field: Field) -> str:
    return " ".join(filter(None, (field.value or field.raw, field.currency)))


def field_line(name: str, field: Field) -> str:
    doubt = "" if field.status == "ok" else f"({field.status})"
    return one_line(f"{name}: {field_text(field)} {doubt}")


def one_line(text: str) -> str:
    return " ".join(text.split())

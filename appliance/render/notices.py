"""What every format says about a page that failed or that a person should check."""

from appliance.document import Field, Page, Reason

EXPLANATIONS: dict[Reason, str] = {
    "low_confidence": "some text was hard to read",
    "doubtful_number": "a number may be misread",
    "unread_ink": "some ink was not read",
    "small_text": "the text is too small for the resolution",
    "unsure_orientation": "it may be the wrong way up",
    "irregular_table": "a table's grid is uncertain",
    "invalid_latex": "a formula could not be turned into LaTeX",
    "generation_cut_short": "the model was stopped before it finished",
    "unverified_chinese": "its Chinese was read by the unified model alone",
    "covered_text": "a seal or a mark covers text",
    "incomplete_file": "the file is incomplete",
}


def explain(reasons: list[Reason]) -> str:
    return "; ".join(EXPLANATIONS.get(reason, reason.replace("_", " ")) for reason in reasons)


def notice(page: Page) -> str | None:
    """One line, in which pages count from 1 as people count them."""
    if page.status == "error":
        cause = one_line(page.error.message) if page.error else "cause unknown"
        return f"Page {page.index + 1} could not be read: {cause}"
    if page.review:
        return f"Page {page.index + 1} needs review: {explain(page.review)}"
    return None


def field_text(field: Field) -> str:
    return " ".join(filter(None, (field.value or field.raw, field.currency)))


def field_line(name: str, field: Field) -> str:
    doubt = "" if field.status == "ok" else f"({field.status})"
    return one_line(f"{name}: {field_text(field)} {doubt}")


def one_line(text: str) -> str:
    return " ".join(text.split())

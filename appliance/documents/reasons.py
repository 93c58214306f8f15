"""Why a document is not accepted, and what is left of that once a person has seen a page."""

from collections.abc import Iterable, Iterator

from appliance.document import Field, Reason, Summary, Verdict, VerdictReason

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
# No person can vouch for what is not in the file.
_BEYOND_REVIEW = {"page_failed", "incomplete_file", "field_not_given"}
_RESCAN = {*_BEYOND_REVIEW, "illegible", "small_text", "blank", "rejected"}


def derive_verdict(reasons: Iterable[VerdictReason]) -> Verdict:
    codes = {reason.code for reason in reasons}
    return "rescan" if codes & _RESCAN else "review" if codes else "accepted"


def settle_verdict(summary: Summary) -> None:
    """Put the summary's reasons in order, and derive its verdict and flagged pages from them."""
    summary.reasons.sort(key=lambda reason: reason.page)
    summary.verdict = derive_verdict(summary.reasons)
    held = {reason.page for reason in summary.reasons}
    summary.flagged_pages = sorted(held.difference(summary.failed_pages))


def doubt_fields(
    fields: dict[str, Field], items: list[dict[str, Field]], likely_pages: list[int]
) -> Iterator[VerdictReason]:
    """A reason for each required field that is not `ok`.

    A required field that is on no page is sought on the `likely_pages`.
    """
    for name, field in _list_unsettled(fields, items):
        if field.status == "missing":
            code, message = "field_missing", f"`{name}` was not found"
        else:
            code, message = "field_in_doubt", f"`{name}` is {field.status}: {field.reason}"
        pages = likely_pages if field.page is None else [field.page]
        yield from (VerdictReason(code, message, page, name) for page in pages)


def revise_reasons(
    reasons: list[VerdictReason],
    fields: dict[str, Field],
    items: list[dict[str, Field]],
    approved: int,
) -> list[VerdictReason]:
    """Those that stand after the page `approved` has been corrected."""
    kept = [
        reason for reason in reasons if reason.code in _BEYOND_REVIEW or reason.page != approved
    ]
    unsettled = [name for name, _ in _list_unsettled(fields, items)]
    kept = [r for r in kept if r.code != "field_not_given" or r.field in unsettled]
    still_sought = {reason.field for reason in kept}
    kept += [
        VerdictReason("field_not_given", f"a person could not give `{name}`", approved, name)
        for name in unsettled
        if name not in still_sought
    ]
    return sorted(kept, key=lambda reason: reason.page)


def _list_unsettled(
    fields: dict[str, Field], items: list[dict[str, Field]]
) -> Iterator[tuple[str, Field]]:
    cells = (
        (f"line_items.{number}.{column}", cell)
        for number, item in enumerate(items)
        for column, cell in item.items()
    )
    return ((n, f) for n, f in (*fields.items(), *cells) if f.required and f.status != "ok")

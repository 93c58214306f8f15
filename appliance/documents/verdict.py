"""What a page holds against accepting its document."""

from collections.abc import Iterator

from appliance.document import Field, Page, Reason, VerdictReason
from appliance.documents.reasons import EXPLANATIONS

# Content that is missing from the result may be the very line that amends a field.
_LOST_CONTENT: set[Reason] = {"incomplete_file", "generation_cut_short"}
_AMENDING_LINES = 2.5  # above or below a field, in which unread ink may be its correction
# Of a page's confidence. Below it, typing the page again is more work than scanning it again.
_LEGIBLE = 0.6


def waive_doubts(page: Page) -> None:
    """Move the page's flags to its `doubts`, but for those that mean lost content.

    Where fields are wanted, their own confidence says whether a misreading touches them.
    This is done before the page is sent, since clients take any `review` for a page that is held.
    """
    page.doubts += [reason for reason in page.review if reason not in _LOST_CONTENT]
    page.review = [reason for reason in page.review if reason in _LOST_CONTENT]


def doubt_page(page: Page, fields_wanted: bool) -> Iterator[VerdictReason]:
    if page.status == "error":
        cause = page.error.message if page.error else "cause unknown"
        yield VerdictReason("page_failed", cause, page.index)
    for reason in page.review:
        if reason in _LOST_CONTENT or not fields_wanted:
            yield VerdictReason(reason, EXPLANATIONS[reason], page.index)
    if page.review and not fields_wanted:
        yield from doubt_legibility(page)


def doubt_unread_ink(page: Page, required: list[Field]) -> Iterator[VerdictReason]:
    """Hold a page for unread ink that may matter.

    A logo or a faded slogan is harmless. Ink by a field is not, nor a page with nothing else.
    """
    if "unread_ink" not in page.review + page.doubts:
        return
    down = 0 if page.rotation in (90, 270) else 1  # the axis across the lines
    unread = [block.bbox[down::2] for block in page.blocks if "unread_ink" in block.review]
    fields = [field.bbox[down::2] for field in required if field.bbox and field.page == page.index]
    near = any(
        max(top - end, start - bottom) < _AMENDING_LINES * (end - start)
        for top, bottom in unread
        for start, end in fields
    )
    if near or not unread or all("unread_ink" in block.review for block in page.blocks):
        yield VerdictReason("unread_ink", EXPLANATIONS["unread_ink"], page.index)


def doubt_legibility(page: Page) -> Iterator[VerdictReason]:
    flags = page.review + page.doubts
    if "small_text" in flags or ("low_confidence" in flags and page.confidence < _LEGIBLE):
        yield VerdictReason("illegible", "too much of the text cannot be read", page.index)

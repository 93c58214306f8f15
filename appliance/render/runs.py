"""The styled text of a block or a cell, as the formats write it."""

from collections.abc import Callable
from html import escape

from msgspec.structs import replace

from appliance.document import Block, Cell, TextRun

# Innermost first: the style, its HTML tag and its Markdown delimiter.
_MARKS = ("italic", "i", "*"), ("bold", "b", "**"), ("struck", "del", "~~")
_CLOSES_A_WORD = ".,;:!?)"


def runs_of(holder: Block | Cell) -> list[TextRun]:
    return holder.runs or [TextRun(holder.text)]


def remove_bold(runs: list[TextRun]) -> list[TextRun]:
    """For headings and header cells, which are shown bold anyway."""
    merged: list[TextRun] = []
    for run in runs:
        if merged and (merged[-1].italic, merged[-1].struck) == (run.italic, run.struck):
            merged[-1].text += run.text
        else:
            merged.append(replace(run, bold=False))
    return merged


def cut_runs(runs: list[TextRun], start: int) -> list[TextRun]:
    """The runs from a place in their text on."""
    kept = []
    for run in runs:
        if text := run.text[max(0, start) :]:
            kept.append(replace(run, text=text))
        start -= len(run.text)
    return kept


def split_rows(runs: list[TextRun]) -> list[list[TextRun]]:
    """The runs of each row of text that is not blank."""
    rows: list[list[TextRun]] = [[]]
    for run in runs:
        first, *later = run.text.split("\n")
        rows[-1].append(replace(run, text=first))
        rows += [[replace(run, text=text)] for text in later]
    return [[run for run in row if run.text] for row in rows if printed_text(row).strip()]


def printed_text(runs: list[TextRun]) -> str:
    return "".join(run.text for run in runs)


def runs_as_text(runs: list[TextRun]) -> str:
    return "".join(f"[struck out: {run.text}]" if run.struck else run.text for run in runs)


def runs_as_html(runs: list[TextRun]) -> str:
    return "".join(_tag(run, escape(run.text)) for run in runs)


def runs_as_markdown(runs: list[TextRun], write: Callable[[str], str]) -> str:
    """Delimiters work only between words, so a style that changes within one is given as a tag."""
    pieces = []
    for place, run in enumerate(runs):
        before = runs[place - 1].text[-1:] if place else ""
        after = runs[place + 1] if place + 1 < len(runs) else TextRun("")
        follows = after.text[:1].strip()
        closes = not follows or (follows in _CLOSES_A_WORD and after == TextRun(after.text))
        apart = closes and not before.strip() and run.text == run.text.strip() != ""
        pieces.append((_delimit if apart else _tag)(run, write(run.text)))
    return "".join(pieces)


def _tag(run: TextRun, text: str) -> str:
    for style, tag, _ in _MARKS:
        text = f"<{tag}>{text}</{tag}>" if getattr(run, style) else text
    return text


def _delimit(run: TextRun, text: str) -> str:
    for style, _, delimiter in _MARKS:
        text = f"{delimiter}{text}{delimiter}" if getattr(run, style) else text
    return text

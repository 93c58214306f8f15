"""The blocks that a tagged PDF declares for a page."""

from collections.abc import Iterator
from typing import Any

import pymupdf

from appliance.document import BlockType
from appliance.geometry.boxes import rounded
from appliance.intake.scan import TaggedLine

_Node = dict[str, Any]

_KINDS: dict[str, BlockType] = {
    "P": "text",
    "TOCI": "text",
    "BibEntry": "text",
    "LI": "list_item",
    "Table": "table",
    "Caption": "caption",
    "Note": "footnote",
    "FENote": "footnote",
    "Formula": "formula",
    "Code": "code",
    "Figure": "figure",
    "Title": "heading",
    **dict.fromkeys(("H", "H1", "H2", "H3", "H4", "H5", "H6"), "heading"),
}


def read_tags(page: pymupdf.Page, scale: float) -> list[TaggedLine]:
    """`scale` is in pixels to the point. Artifacts and untagged text are left out."""
    document = page.parent
    if document.xref_get_key(document.pdf_catalog(), "StructTreeRoot")[0] == "null":
        return []
    numbers: dict[int, int] = {}

    def number(node: _Node | None) -> int:
        return numbers.setdefault(id(node), len(numbers))

    found = []
    tree = page.get_text("dict", flags=pymupdf.TEXT_COLLECT_STRUCTURE | pymupdf.TEXT_MEDIABOX_CLIP)
    for line, path in _walk(tree["blocks"]):
        known = [node for node in path if node.get("std") in _KINDS]
        if not known or not any(span["text"].strip() for span in line["spans"]):
            continue
        # A table holds whatever is in it. A list item holds its paragraphs, but not its sublists.
        tables = [node for node in known if node["std"] == "Table"]
        owner = (tables or [node for node in known[::-1] if node["std"] != "P"] or known[::-1])[0]
        row, cell = (
            next((node for node in path if node.get("std") in tags), None)
            for tags in (("TR",), ("TD", "TH"))
        )
        box = rounded(pymupdf.Rect(line["bbox"]) * page.rotation_matrix * scale)
        level = int(owner["std"][1]) if owner["std"][1:].isdigit() else None
        found.append(
            TaggedLine(box, _KINDS[owner["std"]], number(owner), level, number(row), number(cell))
        )
    return found


def _walk(blocks: list[_Node]) -> Iterator[tuple[_Node, tuple[_Node, ...]]]:
    pending: list[tuple[_Node, tuple[_Node, ...]]] = [(block, ()) for block in blocks[::-1]]
    while pending:
        node, path = pending.pop()
        yield from ((line, path) for line in node.get("lines", ()))
        pending += [(child, (*path, node)) for child in node.get("blocks", [])[::-1]]

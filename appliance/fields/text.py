"""A document as the extractor sees it: rows of text, the labels in them, and their conventions."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from babel import Locale

from appliance.document import Page
from appliance.fields.matching.headings import find_row_labels
from appliance.fields.matching.labels import Hit, compile_labels
from appliance.fields.passage import Passage
from appliance.fields.phrases import list_barcodes
from appliance.fields.profile import Profile
from appliance.fields.rows import build_rows, find_aligned_phrases
from appliance.fields.values.reader import Values

# A longer file is no single invoice or contract. Its ends are read, and nothing in it is `ok`.
FIRST_PAGES, LAST_PAGES = 400, 100


@dataclass(frozen=True)
class DocumentText:
    rows: list[Passage]
    hits: list[list[Hit]]  # the labels of the profile's fields in each row
    values: Values
    whole: str
    barcodes: list[Passage]
    pages: int  # in the file
    damaged: bool  # a page failed, or was cut short
    _columns: dict[tuple[int, int, str], list[tuple[int, Passage]]] = field(default_factory=dict)

    def find_column(self, row: int, start: int, side: str) -> list[tuple[int, Passage]]:
        """The two nearest phrases `above` or `below` the one at `start`, with their rows."""
        line = self.rows[row]
        key = row, line.text.rfind("\t", 0, start) + 1, side
        if key not in self._columns:
            area = line.phrases[min(line.text.count("\t", 0, start), len(line.phrases) - 1)].area
            column = find_aligned_phrases(
                self.rows, row, area, "above" if side == "above" else "below"
            )
            self._columns[key] = list(islice(column, 2))
        return self._columns[key]

    @classmethod
    def read(cls, pages: Iterable[Page], profile: Profile, locale: Locale | None) -> Self:
        stream = enumerate(pages, start=1)
        numbered = [*islice(stream, FIRST_PAGES), *deque(stream, LAST_PAGES)]
        kept = [page for _, page in numbered]
        rows = build_rows(kept)
        whole = "\n".join(row.text for row in rows)
        labels = frozenset().union(
            *(
                (*r.labels, *r.weak_labels, *r.shared_labels, *r.other_labels, *r.doubted_by)
                for r in profile.fields.values()
            )
        )
        return cls(
            rows,
            find_row_labels(rows, compile_labels(labels)),
            Values(whole, locale),
            whole,
            barcodes=[text for page in kept for text in list_barcodes(page)],
            pages=numbered[-1][0] if numbered else 0,
            damaged=any(p.status == "error" or "incomplete_file" in p.review for p in kept),
        )

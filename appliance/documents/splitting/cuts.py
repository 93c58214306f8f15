"""Cuts a stream of pages into documents, holding only the current one and the next page."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from appliance.document import BBox, Page
from appliance.documents.splitting.models import (
    Belief,
    JudgedPage,
    describe_cut,
    load_models,
    pool_beliefs,
)
from appliance.documents.splitting.outline import MONEY, Outline, draw_outline
from appliance.documents.splitting.site_kinds import SiteKinds
from appliance.fields.text import FIRST_PAGES, LAST_PAGES
from appliance.scoring import log_odds, probability_of

SEPARATOR = "separator"  # in place of a kind
SURE_CUT = 0.9  # a gap is left to a person unless it is this likely to be a cut, or to be none

_SEPARATOR_WORD = "[Ss]eparator|SEPARATOR|Trennblatt|分隔"
_SEPARATOR_CODE = re.compile(rf"(?i)patch[- ]?[t23]|.*(?:{_SEPARATOR_WORD}).*|split")
# Most characters on a sheet with another barcode: in that, beside it, or with a separator's title.
_SEPARATOR_CODE_LENGTH, _SEPARATOR_CAPTION, _SEPARATOR_TEXT = 40, 8, 200
_PRICED = {"invoice", "receipt", "bank_statement"}
_KNOWN_ODDS = 6.0  # the log-odds of a cut before a page of a site's kind, or a second passport


class Gap(NamedTuple):
    """Between two printed pages."""

    before: int
    after: int
    cut: float  # the probability that they are of different documents


@dataclass
class PageRun:
    """The pages of one document, or a separator sheet with its back."""

    pages: list[Page] = field(default_factory=list)
    bbox: BBox | None = None
    kind: str | None = None  # where it is known, and needs no judging
    gaps: list[Gap] = field(default_factory=list)  # inside it, and at both its ends
    beliefs: list[Belief] = field(default_factory=list)
    ends: list[JudgedPage] = field(default_factory=list)  # its first and its last printed page

    def add(self, page: Page, judged: JudgedPage | None) -> None:
        self.pages.append(page)
        if len(self.pages) > FIRST_PAGES + LAST_PAGES:  # the middle is not searched for fields
            self.pages[-LAST_PAGES - 1] = self.pages[-LAST_PAGES - 1].without_lines()
        if judged:
            self.beliefs += [judged.belief] * (len(self.beliefs) < FIRST_PAGES)
            self.ends = [self.ends[0] if self.ends else judged, judged]

    def name_kind(self) -> tuple[str, float]:
        """The document's kind, and the probability of that."""
        if self.kind or not self.beliefs:
            return self.kind or "other", 1.0
        return max(pool_beliefs(self.beliefs).items(), key=lambda pair: pair[1])


class Splitter:
    def __init__(self, site_kinds: SiteKinds) -> None:
        self._models = load_models()
        self._site_kinds = site_kinds

    def gather(self, pages: list[Page], bbox: BBox | None = None) -> PageRun:
        """Pages that are known to be one document."""
        run = PageRun(bbox=bbox)
        for page in pages:
            outline = draw_outline(page)
            run.kind = run.kind if run.ends or not outline else self._site_kinds.name(page)
            run.add(page, self._models.judge(outline) if outline else None)
        return run

    def split(self, pages: Iterable[Page]) -> Iterator[PageRun]:
        run, printed, failed = PageRun(), 0, False
        outlined = chain(((page, draw_outline(page)) for page in pages), [(Page(0, "blank"), None)])
        for (page, outline), (_, following) in pairwise(outlined):
            own = self._site_kinds.name(page) if outline else None
            if apart := self._set_apart(page, own):
                yield from (one for one in (run, *apart[:-1]) if one.pages)
                run, failed = apart[-1], False
                continue
            if (run.bbox or run.kind == SEPARATOR) and (outline or not _is_blank(page)):
                yield run
                run = PageRun()
            judged = self._models.judge(outline) if outline else None
            if judged and run.ends:
                # A page that could not be read may be the start of the next document.
                odds = 0 if failed else self._weigh_cut(run, judged, following, own)
                run.gaps.append(gap := Gap(printed, page.index, probability_of(odds)))
                if odds >= 0:
                    yield run
                    run = PageRun(gaps=[gap])
            if judged:
                run.kind, printed = run.kind if run.ends else own, page.index
            failed = not judged and (failed or page.status == "error")
            run.add(page, judged)
        if run.pages:
            yield run

    def _set_apart(self, page: Page, own: str | None) -> list[PageRun]:
        """A separator sheet, or a scan's pieces: nothing but a blank back can join these."""
        if not own and _is_separator(page):
            return [PageRun([page], kind=SEPARATOR)]
        views = zip(page.view_pieces(), page.pieces, strict=True)
        return [self.gather([view], piece.bbox) for view, piece in views]

    def _weigh_cut(
        self, run: PageRun, page: JudgedPage, following: Outline | None, own: str | None
    ) -> float:
        first, last = run.ends
        odds = log_odds(self._models.cut.probability(describe_cut(first, last, page, following)))
        numbered_on = page.outline.number and page.outline.number.number > 1
        zoned = [side.outline.content["machine-readable zone"] for side in (last, page)]
        if all(zoned) or (page.outline.template and not numbered_on):
            return max(odds, _KNOWN_ODDS)
        return odds + _KNOWN_ODDS * bool(own and not numbered_on)


def find_second_document(pages: Iterable[Page]) -> int | None:
    """The page on which another document starts, in a file that was sent as one."""
    runs = (run for run in Splitter(SiteKinds({}, frozenset())).split(pages) if run.ends)
    for before, run in pairwise(runs):
        start = run.pages[0].index
        cut = next((gap.cut for gap in run.gaps if gap.after == start), 1.0)
        # A contract's cover, signatures and exhibits often look like documents of their own.
        kinds = {before.name_kind()[0], run.name_kind()[0]}
        if cut >= SURE_CUT or "contract" not in kinds or kinds & _PRICED:
            return start
    return None


def _is_blank(page: Page) -> bool:
    return page.status != "error" and "unread_ink" not in page.review + page.doubts


def _is_separator(page: Page) -> bool:
    codes = [block.text.strip() for block in page.blocks if block.type == "barcode"]
    if not codes:
        return False
    text = " ".join(block.text for block in page.blocks if block.type != "barcode")
    if MONEY.search(text):
        return False
    if any(map(_SEPARATOR_CODE.fullmatch, codes)):
        return True
    # A link, a payment code or a licence's data is content, even with no words beside it.
    short = all(len(code) <= _SEPARATOR_CODE_LENGTH and "://" not in code for code in codes)
    caption = sum(map(str.isalnum, text)) - sum(map(len, codes))
    titled = len(text) < _SEPARATOR_TEXT and bool(re.search(_SEPARATOR_WORD, text))
    return short and _is_blank(page) and (caption <= _SEPARATOR_CAPTION or titled)

"""Copy a PDF's own page, but only one that holds nothing besides what it shows.

A black box does not take away the text or the part of a scan beneath it. Such a page is refused
here, and is then stored as a picture.
"""

from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
import pymupdf
from pymupdf import mupdf

from appliance.document import Page
from appliance.geometry.boxes import Boxes, centred_in, overlapping, rounded
from appliance.intake.pdf.annotations import is_flagged_hidden, is_shown
from appliance.intake.pdf.contents import PlacedImage, read_contents
from appliance.intake.pdf.text.overpaint import shows
from appliance.intake.scan import Scan
from appliance.pixels import Pixels, to_grey
from appliance.render.pdf.archival import make_archivable
from appliance.text.doubt import words_in

_EVERYWHERE = pymupdf.Rect(-30_000, -30_000, 30_000, 30_000)
_SAME_SHADE = 48  # grey levels by which two drawings of one page may differ
_THINNEST_COVER = 3.0  # points
_OPAQUE = 0.5  # a fill with less lets what is under it be read
_LEAST_SHOWN = 0.98  # of a picture's area
_LARGEST_LETTER = 40  # points
_CIRCLE = 4  # curves; most letters have more, and a box has no more sides
# What draws may yet not be editable.
_FAILURES = mupdf.FzErrorBase, RuntimeError, ValueError, LookupError
# An annotation's keys that may lead to another page, which would be copied with it.
_POINTERS = "A", "AA", "Dest", "IRT", "PA", "Parent"


class _Cleaned(NamedTuple):
    """What a page of the draft still holds."""

    pictures: list[PlacedImage]
    letters: str


class PageCopier:
    """Copies pages of the `original` into `pdf`.

    `draft` is a second opening of the `original`. All its pages are cleaned before the first goes,
    since MuPDF's record of what they share has no room for objects that are made later.
    """

    def __init__(
        self,
        original: pymupdf.Document,
        draft: pymupdf.Document,
        pages: list[Page],
        pdf: pymupdf.Document,
        archival: bool,
    ) -> None:
        self._original, self._draft, self._pdf, self._archival = original, draft, pdf, archival
        self._cleaned: dict[int, _Cleaned | None] = {}
        sound = [x for x in pages if x.status != "error" and "incomplete_file" not in x.review]
        with suppress(*_FAILURES):
            if sound:  # a field becomes its appearance, without its value or its siblings
                draft.bake(annots=archival, widgets=True)
            for page in sound:
                with suppress(*_FAILURES):
                    self._cleaned[page.index] = self._clean(page)

    def copy(self, page: Page, scan: Scan) -> bool:
        """Append the page if it can be. A scan loses any text that it had."""
        keeps_text = page.source == "pdf_text"
        if scan.review or (keeps_text and (scan.hides_text or not _text_was_used(page, scan))):
            return False
        count, copied = self._pdf.page_count, False
        if cleaned := self._cleaned.get(page.index):
            with suppress(*_FAILURES):
                copied = self._append(page.index, cleaned, scan)
        if not copied and self._pdf.page_count > count:
            self._pdf.delete_page(count)
        return copied

    def _clean(self, page: Page) -> _Cleaned | None:
        keeps_text, sheet = page.source == "pdf_text", self._draft[page.index]
        contents = read_contents(self._original[page.index].get_displaylist())
        for xref in [one.xref for one in sheet.annots() if not is_shown(sheet, one)]:
            sheet.delete_annot(sheet.load_annot(xref))
        for annotation, key in product(list(sheet.annots()), _POINTERS):
            self._draft.xref_set_key(annotation.xref, key, "null")
        if contents.has_unpainted_text or (contents.text and not keeps_text):
            sheet.add_redact_annot(_EVERYWHERE, fill=False)
            unseen, every = mupdf.PDF_REDACT_TEXT_REMOVE_INVISIBLE, mupdf.PDF_REDACT_TEXT_REMOVE
            sheet.apply_redactions(images=0, graphics=0, text=unseen if keeps_text else every)
        sheet.clean_contents()  # and with them, the resources that only other pages use
        if self._archival and not make_archivable(sheet):
            return None
        return _Cleaned(contents.pictures, _sort_letters(contents.text) * keeps_text)

    def _append(self, index: int, cleaned: _Cleaned, scan: Scan) -> bool:
        shown = self._original[index]
        if _hides_pictures(shown, cleaned.pictures, scan) or _hides_outlines(shown):
            return False
        _drop_unseen_links(self._draft[index], scan)
        extras = not self._archival
        self._pdf.insert_pdf(
            self._draft,
            from_page=index,
            to_page=index,
            links=extras,
            annots=extras,
            widgets=False,
            final=False,
        )
        copy = self._pdf[-1]
        # Clipped text and hidden layers come to light here.
        held = copy.get_text(flags=0, clip=pymupdf.INFINITE_RECT())
        if _sort_letters(held) != cleaned.letters:
            return False
        before, after = _draw(shown), _draw(copy)
        return before.shape == after.shape and cv2.norm(before, after, cv2.NORM_INF) <= _SAME_SHADE


def _drop_unseen_links(sheet: pymupdf.Page, scan: Scan) -> None:
    """A link's address may outlive the text that was blacked out."""
    grey = to_grey(scan.pixels)
    for link in sheet.get_links():
        hidden = link["xref"] > 0 and is_flagged_hidden(sheet, link["xref"])
        box = np.multiply(link["from"], scan.size[0] / sheet.rect.width)
        middle = rounded(box + _inset(min(box[2:] - box[:2]) / 4))
        if hidden or not shows(grey, middle):
            sheet.delete_link(link)


def _sort_letters(text: str) -> str:
    return "".join(sorted("".join(text.split())))


def _draw(sheet: pymupdf.Page) -> Pixels:
    pixmap = sheet.get_pixmap()
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, -1)


def _text_was_used(page: Page, scan: Scan) -> bool:
    """Not so in a false font, whose lines were read from the pixels."""
    words = [word for block in page.blocks for word in block.struck]
    words += [word for block in page.blocks for word in words_in(block)]
    read = "".join(word.text for word in words)
    return all(
        2 * sum(word.text in read for word in line.words) >= len(line.words)
        and all(word.text in read for word in line.words if any(map(str.isdigit, word.text)))
        for line in scan.embedded_lines
        if sum(map(str.isalnum, line.text)) > 1
    )


def _hides_pictures(sheet: pymupdf.Page, pictures: list[PlacedImage], scan: Scan) -> bool:
    """Whether part of an image is cropped away, or lies under a shape or another image."""
    if not pictures:
        return False
    clipped = pymupdf.TEXT_CLIP | pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_PRESERVE_IMAGES
    for image in sheet.get_textpage(flags=clipped).extractIMGINFO():
        whole = pymupdf.Rect(0, 0, 1, 1) * pymupdf.Matrix(image["transform"])
        seen = pymupdf.Rect(image["bbox"]) & sheet.rect * sheet.derotation_matrix
        if seen.get_area() < _LEAST_SHOWN * whole.get_area():
            return True
    log = sheet.get_bboxlog()
    orders = [order for order, (kind, _) in enumerate(log) if kind.startswith("fill-im")]
    if len(orders) != len(pictures):
        return True  # the others lie off the page
    rects = np.reshape([log[order][1] for order in orders], (-1, 4))
    covers = [(x["seqno"], x["rect"]) for x in sheet.get_cdrawings() if _is_cover(x)]
    covers += [(order, rect) for order, (kind, rect) in enumerate(log) if kind == "fill-shade"]
    grey, scale = to_grey(scan.pixels), scan.size[0] / sheet.rect.width
    for order, picture in zip(orders, pictures, strict=True):
        # The layers of a scan let each other through, and a patch shows nothing.
        layer = picture.masked or not picture.channels
        if not (layer and shows(grey, rounded(np.multiply(picture.rect, scale) + _inset(2)))):
            covers.append((order, log[order][1]))
    return any(
        overlapping(rects[: np.searchsorted(orders, order)] + _inset(_THINNEST_COVER), rect).any()
        for order, rect in covers
    )


def _inset(margin: float) -> Boxes:
    return np.array([margin, margin, -margin, -margin], float)


def _is_cover(path: dict[str, Any]) -> bool:
    x0, y0, x1, y1 = path["rect"]
    filled = path.get("fill_opacity", 0) > _OPAQUE and min(x1 - x0, y1 - y0) > _THINNEST_COVER
    return bool(filled or (path.get("width") or 0) > _THINNEST_COVER)


def _hides_outlines(sheet: pymupdf.Page) -> bool:
    """Whether a box lies over letters that are drawn as curves."""
    paths = [path for path in sheet.get_cdrawings() if path.get("fill_opacity") == 1]
    letters = [
        (path["seqno"], *path["rect"])
        for path in paths
        if pymupdf.Rect(path["rect"]).height < _LARGEST_LETTER
        and sum(item[0] == "c" for item in path["items"]) > _CIRCLE
    ]
    orders, rects = np.hsplit(np.reshape(letters, (-1, 5)), [1])
    return bool(letters) and any(
        (centred_in(rects, path["rect"]) & (orders[:, 0] < path["seqno"])).any()
        for path in paths
        if len(path["items"]) <= _CIRCLE and _is_cover(path)
    )

"""A sheet to print and scan, which tells a fault of the scanner from one of ours."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from appliance.batch.output import replacing
from appliance.document import Page
from appliance.errors import BadOptionsError
from appliance.geometry.boxes import runs_in
from appliance.intake.files import load_page
from appliance.pixels import to_grey
from appliance.selftest.findings import Finding, grade_score
from appliance.selftest.known_pages import judge_content
from backends.bundle import Bundle, SelfTestPage
from backends.errors import BundleDamagedError

SHEET_SAMPLE = "text"
PAPER_WIDTH_INCHES = 8.27
DPI = (140, 90)  # body text needs about 150 dpi, and is lost below 100
CONTRAST = (100, 40)  # grey levels from paper to ink
INK_AND_PAPER = (0.5, 75)  # percentiles of grey: print covers a few hundredths of the sheet
SKEW_DEGREES = 3  # more than a sound feeder gives
# Dirt on a feeder's glass draws a line down the whole sheet, as nothing printed on it does.
STREAK_SHARE = 0.9
EDGE_SHARE = 0.05  # the sheet's own edge may be dark


def sample_of(bundle: Bundle, name: str) -> SelfTestPage:
    if name not in bundle.manifest.samples:
        raise BundleDamagedError(f"{bundle.folder} has no self-test pages: export it again")
    return bundle.manifest.samples[name]


def write_sheet(bundle_folder: Path, out: Path) -> None:
    if out.suffix.lower() != ".pdf":
        raise BadOptionsError(f"the test sheet is a PDF: name it {out.stem}.pdf")
    bundle = Bundle.open(bundle_folder)
    with (
        Image.open(bundle.checked_path(sample_of(bundle, SHEET_SAMPLE).file)) as image,
        replacing(out) as stream,
    ):
        image.save(stream, "PDF", resolution=image.width / PAPER_WIDTH_INCHES, quality=95)


def judge_scan(
    sample: SelfTestPage, scan: Path, page: Page, original_read: bool
) -> Iterator[Finding]:
    """Grade a scan of the test sheet.

    `original_read` says that the same page, never printed, was read well.
    """
    advice = (
        "The box reads the original well, so the fault is in the scanner or the print."
        if original_read
        else "The box misreads the original too, so the fault is in the box: mend that first."
    )
    yield judge_content("scan text", sample, page, advice)
    grey = to_grey(load_page(scan, 0, None).pixels)
    dpi = min(page.width, page.height) / PAPER_WIDTH_INCHES
    yield Finding(
        "scan resolution", grade_score(dpi, *DPI), f"about {dpi:.0f} dpi", "Scan at 200 or 300 dpi."
    )
    rows, columns = (round(side * EDGE_SHARE) for side in grey.shape)
    inner = grey[rows : grey.shape[0] - rows, columns : grey.shape[1] - columns]
    ink, paper = np.percentile(inner, INK_AND_PAPER)
    detail = f"{paper - ink:.0f} grey levels from paper to ink"
    advice = (
        "Reset the scanner's brightness and contrast, check its lamp, and load the sheet face on."
    )
    yield Finding("scan contrast", grade_score(paper - ink, *CONTRAST), detail, advice)
    dark = inner < (ink + paper) / 2
    streaks = sum(len(runs_in(dark.mean(axis) > STREAK_SHARE)) for axis in (0, 1))
    advice = "Clean the scanner's glass."
    yield Finding("scan streaks", "WARN" if streaks else "PASS", f"{streaks} found", advice)
    straight = abs(page.skew) <= SKEW_DEGREES
    advice = "Set the feeder's guides, and clean its rollers."
    yield Finding("scan skew", "PASS" if straight else "WARN", f"{page.skew:.1f} degrees", advice)

"""Filled-in forms, scanned afresh, read with and without their enrolled blanks."""

import argparse
import tempfile
import time
import unicodedata
from collections import Counter
from pathlib import Path

import cv2

from appliance.document import Block
from appliance.engines import fast
from appliance.engines.marks.checkboxes import TICKED
from appliance.engines.marks.colour import lift_marks
from appliance.engines.upright import Sheet, upright_by_lines
from appliance.intake.scan import Pixels
from appliance.options import Options
from appliance.recognize.models import Models
from appliance.templates.cache import TemplateCache, template_of
from appliance.templates.store import TemplateStore
from backends.bundle import Bundle
from backends.selection import open_backend
from export.synthetic import Language, Sample, degrade
from export.synthetic.form import form

SCANNER = ["skew", "noise", "jpeg"]
FORMS: list[tuple[int, Language]] = [(1, "en"), (2, "en"), (3, "zh"), (4, "zh")]


def read(models: Models, cache: TemplateCache | None, pixels: Pixels) -> tuple[list[Block], bool]:
    sheet = Sheet.of(lift_marks(pixels)[0])
    known = cache.read(models, sheet) if cache else None
    sheet = known.sheet if known else upright_by_lines(models, sheet, None)
    lines = known.lines if known else None
    return fast.read_blocks(models, sheet, Options(formulas="off"), lines), bool(known)


def values_found(blocks: list[Block], sample: Sample) -> tuple[list[bool], list[bool]]:
    """Whether each typed value is in the text, and whether each tick is."""
    text = _plain("".join(block.text for block in blocks))
    ticked = [box.label for block in sample.blocks for box in block.checkboxes if box.checked]
    typed = [value for value in sample.fields.values() if value not in ticked]
    return [_plain(value) in text for value in typed], [TICKED + x in text for x in ticked]


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--copies", type=int, default=5, help="of each form")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    models = Models(open_backend(Bundle.open(arguments.bundle), "ov", threads=1))
    tallies = {"ordinary": Counter[str](), "cached": Counter[str]()}
    with tempfile.TemporaryDirectory() as folder:
        cache = TemplateCache(Path(folder))
        for seed, language in FORMS:
            blank = degrade(form(seed, language), 0.2, seed, SCANNER)
            TemplateStore(Path(folder)).add(f"form{seed}", template_of(models, blank.pixels))
        for filling in range(arguments.copies + 1):
            for seed, language in FORMS:
                sample = degrade(
                    form(seed, language, filling=filling), 0.5, 10 * filling + seed, SCANNER
                )
                for way, tally in tallies.items():
                    start = time.process_time()
                    blocks, known = read(models, cache if way == "cached" else None, sample.pixels)
                    spent = round(1000 * (time.process_time() - start))
                    typed, ticks = values_found(blocks, sample)
                    if filling:  # the first round only warms up
                        tally.update(pages=1, recognised=known, cpu_ms=spent)
                        tally.update(values=len(typed), values_right=sum(typed))
                        tally.update(ticks=len(ticks), ticks_right=sum(ticks))
    for way, tally in tallies.items():
        print(way, dict(tally))
    print(f"time with the cache: {tallies['cached']['cpu_ms'] / tallies['ordinary']['cpu_ms']:.0%}")


if __name__ == "__main__":
    main()

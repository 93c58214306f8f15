"""The pages that quantization learns its ranges from: a site's own, filled up with ours."""

import random
from collections import Counter
from pathlib import Path

import msgspec

from appliance.intake.files import count_pages
from appliance.models.loader import Models
from appliance.options import Options
from appliance.pipeline import read_page
from backends.bundle import Role, describe_file
from backends.errors import PageboxError
from export import progress
from export.bundle_layout import Choice, Traced
from export.cache import CachedStep, StepCache, code_of, versions
from export.errors import BadArgumentsError
from export.gate.evaluator import PAGE_LIBRARIES, open_draft_backend
from export.gate.labelled_pages import LabelledPage, load_pages, load_upright, save_pages
from export.site_files import list_visible_files
from export.synthetic import Category, calibration_mix

PAGES = 20  # two full runs of the generator's mix
SITE_PAGES = 40  # each is read once by the float models, to learn its kind
MIX_NAME = "mix.json"


def generate_calibration_pages(cache: StepCache) -> CachedStep:
    def write(folder: Path) -> None:
        save_pages(
            [LabelledPage(page.pixels, page.blocks) for page in calibration_mix(PAGES)], folder
        )

    code = code_of("export.synthetic", "export.gate.labelled_pages", within=("export.synthetic",))
    key = ["calibration", PAGES, code, versions(*PAGE_LIBRARIES)]
    return cache.step("generate calibration pages", key, write)


def pick_site_pages(folder: Path) -> list[tuple[Path, int]]:
    """A seeded draw from the files under a folder, so that a large archive costs no more.

    The order is random too, since only the first few of each kind are used.
    """
    chooser = random.Random(0)
    files = list_visible_files(folder)
    chooser.shuffle(files)
    pages: list[tuple[Path, int]] = []
    readable = 0
    for path in files:
        try:
            pages += [(path, index) for index in range(count_pages(path, None))]
        except PageboxError as error:
            progress.say(f"calibration skips {path}: {error}")
            continue
        if (readable := readable + 1) == SITE_PAGES:
            break
    if not pages:
        raise BadArgumentsError(f"--calibration {folder} holds no scan that can be opened")
    return chooser.sample(pages, min(SITE_PAGES, len(pages)))


def read_calibration_pages(
    cache: StepCache, pages: list[tuple[Path, int]], models: dict[Role, Traced], floats: Choice
) -> CachedStep:
    """Label a site's pages with OpenVINO's `floats`, and fill them up with generated ones."""
    generated = generate_calibration_pages(cache)

    def write(folder: Path) -> None:
        with open_draft_backend(models, floats, "ov") as backend:
            recognisers = Models(backend)
            read = [label_with_models(recognisers, *page) for page in pages]
        own = [labelled for labelled in read if labelled]
        if not own:
            raise BadArgumentsError("every calibration page is blank or cannot be read")
        mixed, mix = fill_in(own, load_pages(generated.folder))
        save_pages(mixed, folder)
        mix += f"; {len(read) - len(own)} blank or unreadable"
        (folder / MIX_NAME).write_bytes(msgspec.json.encode(mix))

    hashes = {path: describe_file(path) for path in {path for path, _ in pages}}
    key = [
        [(hashes[path], index) for path, index in pages],
        [generated.digest, *(prepared.step.digest for prepared in floats.values())],
        code_of(__name__, within=("appliance.intake",)),
    ]
    step = cache.step(f"read {len(pages)} calibration pages", key, write)
    progress.say(f"calibration: {msgspec.json.decode((step.folder / MIX_NAME).read_bytes())}")
    return step


def fill_in(
    own: list[LabelledPage], generated: list[LabelledPage]
) -> tuple[list[LabelledPage], str]:
    """Each generated page gives way to a site's page of its kind, while there are any."""
    found = Counter(map(category_of, own))
    wanted = Counter(map(category_of, generated))
    mixed = []
    for kind, count in wanted.items():
        mixed += [labelled for labelled in own + generated if category_of(labelled) == kind][:count]
    mix = "; ".join(
        f"{found[kind]} {kind} pages found, {max(0, count - found[kind])} generated"
        for kind, count in sorted(wanted.items())
    )
    return mixed, mix


def category_of(labelled: LabelledPage) -> Category:
    kinds = {block.type for block in labelled.blocks}
    return "formula" if "formula" in kinds else "table" if "table" in kinds else "text"


def label_with_models(models: Models, path: Path, index: int) -> LabelledPage | None:
    page = read_page(models, path, index, Options())
    return load_upright(page, path) if page.status == "ok" and page.blocks else None

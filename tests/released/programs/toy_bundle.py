"""Released code only: exports the toy reader to FOLDER/bundle, for two runtimes."""

import sys
from pathlib import Path

from export.sheets import save_sheets
from export.sources import find_checkpoint

from export import bundler
from export.cache import Cache
from export.models import FAMILIES
from tests.support import toy_reader

folder = Path(sys.argv[1])
steps = Cache(folder / "steps")
pages = steps.step("pages", 0, lambda into: save_sheets(toy_reader.sheets(seed=2), into))
FAMILIES["toy"] = toy_reader.FAMILY
bundler.TRIALS = [toy_reader.TRIAL]
bundler.generated_sheets = lambda _: pages
found = {"reader": find_checkpoint("reader", str(toy_reader.save_checkpoint(folder / "toy")))}
bundler.build_bundle(bundler.Order(found, ["ov", "onnx"], folder / "bundle", "int8"), steps)

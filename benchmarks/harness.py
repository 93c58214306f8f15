"""What several benchmarks share: flags, models, and reading a page in their own process."""

import argparse
import tempfile
import unicodedata
from pathlib import Path

from PIL import Image

from appliance import pipeline
from appliance.document import Page
from appliance.models.loader import Models
from appliance.options import Options
from appliance.pixels import Pixels
from backends.bundle import Bundle
from backends.selection import open_backend

NO_FORMULAS = Options(formulas="off")


def make_parser(description: str | None, threads: int | None = None) -> argparse.ArgumentParser:
    """With the flags that `open_models` needs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--threads", type=int, default=threads)
    return parser


def open_models(arguments: argparse.Namespace) -> Models:
    bundle = Bundle.open(arguments.bundle)
    return Models(open_backend(bundle, max(bundle.targets - {"trt"}), arguments.threads))


def read_image(models: Models, image: Pixels | bytes) -> Page:
    """Pixels, or a file's content."""
    with tempfile.NamedTemporaryFile() as file:
        if isinstance(image, bytes):
            Path(file.name).write_bytes(image)
        else:
            Image.fromarray(image).save(file.name, "PPM")
        return pipeline.read_page(models, Path(file.name), 0, NO_FORMULAS)


def squeeze(text: str) -> str:
    """Without spaces and full-width forms, which a comparison should not count."""
    return "".join(unicodedata.normalize("NFKC", text).split())

"""Pages whose text is known, read as far as their words and the evidence for each."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import boxes_of, rounded
from appliance.geometry.frame import map_boxes
from appliance.intake.files import load_page
from appliance.ocr.mending.lost_points import restore_points
from appliance.ocr.vertical_text import read_page_lines
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from appliance.text.doubt import ReadWord
from appliance.text.rows import text_rows
from export.synthetic import Kind, Language, degrade, generate
from export.synthetic.degradation import LEVEL_EFFECTS
from export.training.scorers.folders import FolderReader, LabelledFile

# Of odd length, so that each kind comes in both languages. Most are rich in numbers.
KINDS: tuple[Kind, ...] = ("invoice", "receipt", "table", "contract", "table", "form", "receipt")
LANGUAGES: tuple[Language, ...] = ("en", "zh", "en")
RESOLUTIONS = (70, 80, 100, 120, 150, 200)
CLEAN_SHARE = 0.25


class TextLabel(msgspec.Struct):
    """A line or a word as it is printed, in the pixels of its page."""

    text: str
    bbox: BBox


class TranscribedFile(LabelledFile):
    lines: list[TextLabel] | None = None
    words: list[TextLabel] | None = None


class KnownPage(msgspec.Struct):
    words: list[ReadWord]  # row by row, in the upright frame
    boxes: list[BBox]  # of those words, in the frame of the labels
    labels: list[TextLabel]


def read_generated(reader: FolderReader, count: int) -> Iterator[KnownPage]:
    def read(seed: int) -> bytes:
        return _read(reader, *_generate(seed))

    for seed in range(count):
        stored = reader.fetch(Path("generated", f"{seed}.words"), None, partial(read, seed))
        yield msgspec.msgpack.decode(stored, type=KnownPage)


def read_folder(reader: FolderReader, folder: Path) -> Iterator[KnownPage]:
    """The first page of each file that has `lines` or `words`."""

    def read(path: Path) -> bytes:
        scan = load_page(path, 0, None)
        return _read(reader, scan.pixels, scan.size, [])

    for record in reader.records(folder, TranscribedFile):
        if labels := record.lines or record.words:
            path, name = folder / record.file, Path(folder.resolve().name, f"{record.file}.words")
            stored = reader.fetch(name, path, partial(read, path))
            page = msgspec.msgpack.decode(stored, type=KnownPage)
            yield KnownPage(page.words, page.boxes, labels)  # which may have been corrected since


def _generate(seed: int) -> tuple[Pixels, tuple[int, int], list[TextLabel]]:
    random = Random(seed)
    kind, language = KINDS[seed % len(KINDS)], LANGUAGES[seed % len(LANGUAGES)]
    sample = generate(kind, seed, language, dpi=random.choice(RESOLUTIONS))
    if random.random() > CLEAN_SHARE:  # never turned: a line's box would enclose its neighbours
        sample = degrade(sample, random.uniform(0.3, 1), seed, random.sample(LEVEL_EFFECTS, 3))
    height, width = sample.pixels.shape[:2]
    return sample.pixels, (width, height), [TextLabel(x.text, x.bbox) for x in sample.lines]


def _read(
    reader: FolderReader, pixels: Pixels, size: tuple[int, int], labels: list[TextLabel]
) -> bytes:
    """`size` is the one that the labels assume."""
    models = reader.models
    image = detect_text(models.detector, models.reader, PageImage.of(pixels), None)
    rows = text_rows(restore_points(read_page_lines(models.reader, image)))
    lines = [line for row in rows for line in row]
    words = [word for line in lines for word in line.words if isinstance(word, ReadWord)]
    scale = np.diag([size[0] / pixels.shape[1], size[1] / pixels.shape[0], 1])
    boxes = map_boxes(boxes_of(words), scale @ image.frame.to_scan)
    return msgspec.msgpack.encode(KnownPage(words, list(map(rounded, boxes.tolist())), labels))

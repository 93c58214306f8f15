"""Pages whose text is known, read as far as their words and the evidence for each."""

from collections.abc import Callable, Iterator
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
from export.synthetic import EFFECTS, Kind, Language, degrade, generate
from export.training.scorers.folders import FolderReader, LabelledFile

# Of odd length, so that each kind comes in both languages. Most are rich in numbers.
KINDS: tuple[Kind, ...] = ("invoice", "receipt", "table", "contract", "table", "form", "receipt")
LANGUAGES: tuple[Language, ...] = ("en", "zh", "en")
RESOLUTIONS = (70, 80, 100, 120, 150, 200)
CLEAN_SHARE = 0.25
# A turned line's box would enclose its neighbours.
_LEVEL_EFFECTS = [effect for effect in EFFECTS if effect not in ("skew", "perspective")]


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


_Source = tuple[Pixels, tuple[int, int], list[TextLabel]]  # with the size that the labels assume


def read_generated(reader: FolderReader, count: int) -> Iterator[KnownPage]:
    for seed in range(count):
        yield _cached(reader, Path("generated", str(seed)), partial(_generate, seed))


def read_folder(reader: FolderReader, folder: Path) -> Iterator[KnownPage]:
    """The first page of each file that has `lines` or `words`."""

    def load(record: TranscribedFile) -> _Source:
        scan = load_page(folder / record.file, 0, None)
        return scan.pixels, scan.size, record.lines or record.words or []

    for record in reader.records(folder, TranscribedFile):
        if record.lines or record.words:
            yield _cached(reader, Path(folder.resolve().name, record.file), partial(load, record))


def _generate(seed: int) -> _Source:
    random = Random(seed)
    kind, language = KINDS[seed % len(KINDS)], LANGUAGES[seed % len(LANGUAGES)]
    sample = generate(kind, seed, language, dpi=random.choice(RESOLUTIONS))
    if random.random() > CLEAN_SHARE:
        sample = degrade(sample, random.uniform(0.3, 1), seed, random.sample(_LEVEL_EFFECTS, 3))
    height, width = sample.pixels.shape[:2]
    return sample.pixels, (width, height), [TextLabel(x.text, x.bbox) for x in sample.lines]


def _cached(reader: FolderReader, name: Path, load: Callable[[], _Source]) -> KnownPage:
    stored = reader.cache / f"{name}.words"
    if not stored.exists():
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(msgspec.msgpack.encode(_read(reader, *load())))
    return msgspec.msgpack.decode(stored.read_bytes(), type=KnownPage)


def _read(
    reader: FolderReader, pixels: Pixels, size: tuple[int, int], labels: list[TextLabel]
) -> KnownPage:
    models = reader.models
    image = detect_text(models.detector, models.reader, PageImage.of(pixels), None)
    rows = text_rows(restore_points(read_page_lines(models.reader, image)))
    lines = [line for row in rows for line in row]
    words = [word for line in lines for word in line.words if isinstance(word, ReadWord)]
    scale = np.diag([size[0] / pixels.shape[1], size[1] / pixels.shape[0], 1])
    boxes = map_boxes(boxes_of(words), scale @ image.frame.to_scan)
    return KnownPage(words, list(map(rounded, boxes.tolist())), labels)

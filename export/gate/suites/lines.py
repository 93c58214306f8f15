"""The detector and the reader: find and read every line of a page."""

from collections import defaultdict
from functools import partial
from itertools import cycle

import msgspec

from appliance.models.detector import Detector
from appliance.models.reader import SQUEEZE, Reader
from appliance.ocr.lines import LEAST_CONFIDENCE
from backends.contract import Backend
from export.errors import RefusedError
from export.gate import measures
from export.gate.labelled_pages import HELD_OUT_SEED, LabelledPage, augment
from export.gate.suites.suite import Call, EvaluationSuite, Scores
from export.synthetic import Category, generate_in

CATEGORIES: tuple[Category, ...] = ("table", "text", "table", "formula", "text", "text") * 3
# Pages take turns on the reader's two graphs: at the gate in pairs, since its languages do too.
FIRST_PASSES, GATE_FIRST_PASSES = (True, False), (True, True, False, False)
LEAST_SPELT = 0.9  # of a page's characters; an alphabet with fewer is not for its language

Box = tuple[float, ...]
PlacedText = tuple[Box, str]


def generate_pages() -> list[LabelledPage]:
    return augment(generate_in(kind, HELD_OUT_SEED + n) for n, kind in enumerate(CATEGORIES))


def calls(backend: Backend, pages: list[LabelledPage]) -> list[Call]:
    models = Detector(backend), Reader(backend)
    return [partial(_read, *models, *use) for use in zip(pages, cycle(FIRST_PASSES))]


def score(backend: Backend, pages: list[LabelledPage]) -> Scores:
    models = Detector(backend), Reader(backend)
    characters = backend.bundle.asset("reader", "alphabet.json").read_bytes()
    alphabet = msgspec.json.decode(characters, type=set[str])
    pairs = []
    for page, first_pass in zip(select_spelt(alphabet, pages), cycle(GATE_FIRST_PASSES)):
        truth: list[PlacedText] = [
            (line.bbox, line.text) for block in page.blocks for line in block.lines
        ]
        unlabelled = [block.bbox for block in page.blocks if not block.lines]
        read = [
            (box, text)
            for box, text in _read(*models, page, first_pass)
            if not any(_centred_in(box, other) for other in unlabelled)
        ]
        pairs += pair_by_place(truth, read)
    return {"cer": measures.character_error(pairs), "numbers": measures.exact_numbers(pairs)}


def select_spelt(alphabet: set[str], pages: list[LabelledPage]) -> list[LabelledPage]:
    """The pages that the alphabet has the letters for. A site's reader is held to no others."""

    def is_spelt(page: LabelledPage) -> bool:
        text = "".join(word.text for b in page.blocks for line in b.lines for word in line.words)
        return sum(character in alphabet for character in text) >= LEAST_SPELT * len(text)

    spelt = list(filter(is_spelt, pages))
    if len(spelt) < len(FIRST_PASSES):
        raise RefusedError(
            "the reader's alphabet spells neither English nor Chinese, "
            "and the gate has pages of no other language to check it on"
        )
    return spelt


def pair_by_place(truth: list[PlacedText], read: list[PlacedText]) -> list[tuple[str, str]]:
    """Pair the texts that lie on each other, so that it costs nothing to split or join lines."""
    groups = list(range(len(truth) + len(read)))
    for number, (box, _) in enumerate(read, len(truth)):
        for other, (true_box, _) in enumerate(truth):
            if _centred_in(box, true_box) or _centred_in(true_box, box):
                groups = [groups[number] if group == groups[other] else group for group in groups]
    sides: defaultdict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for number, (_, text) in sorted(enumerate(truth + read), key=lambda item: item[1][0][0]):
        sides[groups[number]][number >= len(truth)].append(text)
    return [(" ".join(true), " ".join(found)) for true, found in sides.values()]


def _read(
    detector: Detector, reader: Reader, page: LabelledPage, first_pass: bool
) -> list[PlacedText]:
    polygons = detector.find(page.pixels)
    readings = reader.read(page.pixels, polygons, SQUEEZE if first_pass else 1.0, first_pass)
    return [
        (tuple(polygon.box.tolist()), reading.text)
        for polygon, reading in zip(polygons, readings, strict=True)
        if reading.confidence >= LEAST_CONFIDENCE
    ]


def _centred_in(box: Box, other: Box) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return other[0] <= x <= other[2] and other[1] <= y <= other[3]


SUITE = EvaluationSuite(
    "lines",
    roles=("reader", "detector"),  # the reader is most of a page's time
    held_out=generate_pages,
    score=score,
    worst_float={"cer": 10, "numbers": 80},
    calls=calls,
    sample_counts={"detector": 10, "glance": 60, "reader": 100},
)

"""Layout analysis: what each line is and which lines belong together, by PyMuPDF's networks.

PyMuPDF's own entry point wants a PDF page and spends most of its time on things that we do not
use. So its two networks and their feature code are called directly, which is why its version is
pinned. This step is replaceable: `begin` is all that the engine knows of it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import msgspec
import numpy as np
import pymupdf
from numpy.typing import NDArray

from appliance.document import BlockType, Line
from appliance.executor import aside
from appliance.geometry.boxes import Boxes, boxes_of
from appliance.models.typography import Typography
from appliance.pixels import Pixels
from appliance.stages import stage
from backends.bundle import Target
from backends.external import load_external_graph

# Importing the package would load a whole analyser of its own, unless one seems to be there.
pymupdf._get_layout = pymupdf._get_layout or (lambda page: [])
from pymupdf.layout import common_util, pymupdf_util_edge  # noqa: E402

NETWORKS = Path(common_util.__file__).parent / "resources" / "onnx"
GRAPH_NETWORK = "layout_rf2.4.1+imf1"
KINDS: tuple[BlockType, ...] = (
    "text", "heading", "figure", "table", "list_item", "header",
    "footer", "heading", "footnote", "caption", "formula",
)  # fmt: skip
SIDE = 300  # of the image network's input and of its map of kinds
# The image network ends by enlarging these maps to 57 MB. Pooling them as they are is far cheaper.
FEATURE_MAPS = ["prelu_23", "prelu_21", "prelu_19", "prelu_17", "prelu_15"]
PAGE_POINTS = 792  # the long side of the pages that the networks were trained on
NEIGHBOURS = 20
PATTERN_LENGTH = 64  # characters; the network sees only a line's first few words
MOST_LINES = 700
GRAPH_THREADS = 2  # nothing else of a page can run beside it

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class PageMaps:
    """Square maps over the whole page, channels last."""

    fine: Floats
    coarse: Floats
    kinds: Floats  # probabilities: background, then KINDS


@dataclass(frozen=True)
class Analysis:
    kinds: Floats  # (lines, KINDS): probabilities
    links: NDArray[np.int64]  # (links, 2): pairs of neighbouring lines
    edge_probabilities: Floats  # for each link, the probability of one block
    pictures: NDArray[np.bool_]  # (SIDE, SIDE) over the page


Analyser = Callable[[list[Line]], Analysis]


class LayoutModel:
    def __init__(self, runtimes: tuple[Target, ...]) -> None:
        """Where both work, OpenVINO is best on the image, and ONNX Runtime on changing shapes."""
        outputs = [*FEATURE_MAPS, "logits"]
        self._image = load_external_graph(NETWORKS / "feature_imf1.onnx", runtimes[0], 1, outputs)
        self._graph = load_external_graph(
            NETWORKS / f"{GRAPH_NETWORK}.onnx", runtimes[-1], GRAPH_THREADS
        )
        settings = msgspec.yaml.decode((NETWORKS / f"{GRAPH_NETWORK}.yaml").read_bytes())
        self._typography = Typography(settings["data"]["rf_names"])

    def begin(self, grey: Pixels, size: tuple[int, int]) -> Analyser:
        """Start the image network on another core, and give the step that analyses the lines."""
        encoding = aside(self.encode_image, grey)
        return lambda lines: self.analyse(encoding.result(), size, lines)

    def encode_image(self, grey: Pixels) -> PageMaps:
        """The image network's part, which needs no lines. `grey` shows the page at any scale."""
        small = cv2.resize(grey, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_LINEAR)
        small = cv2.resize(small, (SIDE, SIDE)).astype(np.float32)
        cv2.normalize(small, small, 0, 1, cv2.NORM_MINMAX)
        (maps,) = self._image.run([{"input": small[None, None]}])
        maps["logits"] = _softmax(maps["logits"], axis=1)
        fine, *coarse, kinds = (
            np.ascontiguousarray(maps[name][0].transpose(1, 2, 0))
            for name in (*FEATURE_MAPS, "logits")
        )
        side = len(coarse[0])
        return PageMaps(fine, np.dstack([cv2.resize(one, (side, side)) for one in coarse]), kinds)

    @stage("layout")
    def analyse(self, maps: PageMaps, size: tuple[int, int], lines: list[Line]) -> Analysis:
        """`size` is the grid of the lines' boxes."""
        pictures = maps.kinds[..., 1 + KINDS.index("figure")] > 0.5
        if len(lines) < 2:
            kinds = np.eye(len(KINDS), dtype=np.float32)[: len(lines)]
            return Analysis(kinds, np.empty((0, 2), np.int64), np.empty(0, np.float32), pictures)
        boxes = boxes_of(lines)
        features = _pool(maps, boxes / np.tile(size, 2))
        points = (boxes * PAGE_POINTS / max(size)).astype(np.float32)
        page = size[0] * PAGE_POINTS / max(size), size[1] * PAGE_POINTS / max(size)
        kinds, links, edge_probabilities = np.empty((len(lines), len(KINDS)), np.float32), [], []
        # The graph costs the square of its lines, so a crowded page is taken in bands.
        for band in np.array_split(np.argsort(boxes[:, 1]), -(-len(lines) // MOST_LINES)):
            texts = [lines[number].text for number in band]
            kinds[band], pairs, chance = self._relate(points[band], texts, features[band], page)
            links.append(band[pairs])
            edge_probabilities.append(chance)
        return Analysis(kinds, np.vstack(links), np.hstack(edge_probabilities), pictures)

    def _relate(
        self, points: Floats, texts: list[str], features: Floats, page: tuple[float, float]
    ) -> tuple[Floats, NDArray[np.int64], Floats]:
        neighbours = pymupdf_util_edge.build_edge_index(points, "4D") or [(0, 1)]
        links = np.array(neighbours, np.int64)
        inputs = {
            "x": common_util.get_boxes_transform(points.tolist()),
            "edge_index": links.T.copy(),
            "edge_attr": pymupdf_util_edge.get_edge_attr(points, neighbours, "SEO"),
            "text_patterns": np.array(
                [common_util.get_text_pattern(t[:PATTERN_LENGTH]) for t in texts], "f"
            ),
            "rf_features": self._typography.measure(points, texts, page),
            "image_features": features,
            "k": np.array(min(len(points), NEIGHBOURS)),
            "batch": np.zeros(len(points), np.int64),
        }
        (found,) = self._graph.run([inputs])
        return _softmax(found["node_logits"], 1), links, _softmax(found["edge_logits"], 1)[:, 1]


def _softmax(scores: Floats, axis: int) -> Floats:
    powers = np.exp(scores - scores.max(axis, keepdims=True))
    return np.asarray(powers / powers.sum(axis, keepdims=True))


def _pool(maps: PageMaps, boxes: Boxes) -> Floats:
    """For each box, given as fractions of the page: the statistics that the graph network takes."""
    rows = []
    for near, far, kinds in zip(
        *(_patches(m, boxes) for m in (maps.fine, maps.coarse, maps.kinds)), strict=True
    ):
        ranked = np.sort(kinds, axis=1)
        entropy = -(kinds * np.log(kinds + 1e-12)).sum() / len(kinds)
        margin = (ranked[:, -1] - ranked[:, -2]).sum() / len(kinds)
        means = [patch.sum(axis=0) / len(patch) for patch in (near, far, kinds)]
        rows.append(
            [
                *means[:2],
                near.max(0),
                far.max(0),
                means[2],
                kinds.min(0),
                kinds.max(0),
                [entropy, margin],
            ]
        )
    return np.array([np.concatenate(row) for row in rows], np.float32)


def _patches(features: Floats, boxes: Boxes) -> list[Floats]:
    side, _, channels = features.shape
    low = np.floor(boxes[:, :2] * side).astype(int).clip(0, side - 1)
    high = np.maximum(np.ceil(boxes[:, 2:] * side).astype(int), low + 1)
    cells = np.hstack([low, high]).tolist()
    return [features[y0:y1, x0:x1].reshape(-1, channels) for x0, y0, x1, y1 in cells]

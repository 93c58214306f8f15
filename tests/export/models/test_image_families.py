"""The detector, reader and table graphs against transformers, with their real weights."""

from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download
from transformers import PPOCRV6SmallDetForObjectDetection, PPOCRV6SmallRecForTextRecognition

from appliance.models.canvas import STEP, Canvases
from appliance.pixels import to_rgb
from backends.ort.graph import OnnxRuntimeGraph
from export.checkpoints.tracing import export_graph
from export.models import table_transformer
from export.models.ppocr import loading
from tests.support.drawing import SENTENCES, Canvas

LINE_MODELS = Path(__file__).parents[3] / "build" / "test-models"


def exported(source, pixels, folder):
    """The ONNX graph's outputs, at a shape that it was not traced with."""
    (graph,) = source.graphs.values()
    export_graph(graph, folder / "graph.onnx")
    (outputs,) = OnnxRuntimeGraph(folder / "graph.onnx", 2, "within").run([{"pixels": pixels}])
    return outputs


def tinted(canvas):
    """With unlike channels, so that their order matters."""
    return np.maximum(to_rgb(canvas.pixels), np.uint8([0, 40, 160]))[None]


def as_published(architecture, role, pixels):
    bgr = torch.tensor(pixels[..., ::-1].copy()).permute(0, 3, 1, 2) / 127.5 - 1
    with torch.no_grad():
        return architecture.from_pretrained(LINE_MODELS / role)(bgr).last_hidden_state


def test_the_detector(tmp_path):
    pixels = tinted(Canvas(512, 128).lines(SENTENCES[:2], 10, 20))
    expected = as_published(PPOCRV6SmallDetForObjectDetection, "detector", pixels).numpy()
    found = exported(loading.load_detector(LINE_MODELS / "detector"), pixels, tmp_path)
    assert expected.max() > 0.9
    np.testing.assert_allclose(found["text"], expected, atol=1e-3)


def test_the_reader(tmp_path):
    source = loading.load_reader(LINE_MODELS / "reader").graphs["reader"]
    export_graph(source, tmp_path / "graph.onnx")
    graph = OnnxRuntimeGraph(tmp_path / "graph.onnx", 2, "within")
    spans = np.zeros(source.example["spans"].shape, np.float32)
    spans[0] = 1
    pixels = tinted(Canvas(spans.shape[1] * STEP, 48).write(5, 4, SENTENCES[3][:29], 32))
    expected = as_published(PPOCRV6SmallRecForTextRecognition, "reader", pixels).topk(2)
    (found,) = graph.run([{"pixels": pixels, "spans": spans}])
    likely = expected.values.numpy() > 0.01
    np.testing.assert_array_equal(found["classes"][likely], expected.indices.numpy()[likely])
    np.testing.assert_allclose(found["probabilities"], expected.values, atol=0.01)

    # On a canvas, a line's neighbours change nothing.
    canvases = Canvases(graph, 48, *spans.shape[::-1])
    lines = [pixels[0, :, :304], pixels[0, :, 304:480]]
    _, beside = canvases.read([line.shape[1] // STEP for line in lines], lines.__getitem__)
    (alone,) = canvases.read([len(beside.classes)], lambda _: lines[1])
    np.testing.assert_allclose(beside.chances, alone.chances, atol=1e-3)


def test_the_table_model(tmp_path):
    name = "microsoft/table-transformer-structure-recognition"
    source = table_transformer.load(
        Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]))
    )
    rows = [["Item", "Count", "Total"], ["Bolts", "4", "1.20"], ["Nuts", "9", "3.50"]]
    pixels = tinted(Canvas(640, 160).table(rows, [30, 230, 430, 610], 20, ruled=True))
    with torch.no_grad():
        probabilities, boxes = source.graphs["table"].module(torch.tensor(pixels))
    found = exported(source, pixels, tmp_path)
    np.testing.assert_allclose(found["probabilities"], probabilities, atol=1e-3)
    np.testing.assert_allclose(found["boxes"], boxes, atol=1e-3)
    # The backbone's weights were renamed, so see that the model still knows a table.
    column = source.settings["labels"].index("table column")
    assert (probabilities[0, :, column] > 0.5).sum() == 3


def test_an_alphabet_of_the_wrong_length_is_refused(tmp_path):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(LINE_MODELS / "reader" / name)
    (tmp_path / "preprocessor_config.json").write_text('{"character_list": ["blank", "a"]}')
    with pytest.raises(ValueError, match="character_list"):
        loading.load_reader(tmp_path)

"""A checkpoint's PyTorch modules as ONNX graphs."""

import ast
import logging
import warnings
from pathlib import Path

import msgspec
import torch

from backends.bundle import GraphEntry, ModelEntry
from export.bundle_layout import ENTRY_NAME
from export.models.family import GraphSource, ModelSource

OPSET = 21  # the first with blocks of INT4, and one that all three runtimes read


class _Listed(torch.nn.Module):
    """One list of inputs, so that the same shapes fit any signature of `forward`."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, inputs: list[torch.Tensor]) -> object:
        return self.inner(*inputs)


def export_graph(source: GraphSource, path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision, at length
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Listed(source.module).eval(),
            (list(source.example.values()),),
            input_names=list(source.example),
            output_names=source.outputs,
            dynamic_shapes=([source.dynamic_axes.get(name, {}) for name in source.example],),
            opset_version=OPSET,
            verbose=False,
        )
    assert program
    graph = program.model.graph
    for number, node in enumerate(graph):
        # Recipes choose layers by their module's path. The rest of the metadata is this
        # machine's file names and line numbers.
        scopes = ast.literal_eval(node.metadata_props.get("pkg.torch.onnx.name_scopes", "['']"))
        module = scopes[max(len(scopes) - 2, 0)].removeprefix("inner.")
        node.name = f"{module}/{node.op_type}_{number}"
        node.metadata_props.clear()
    graph.metadata_props.clear()
    program.save(path, external_data=False)


def export_model(source: ModelSource, folder: Path) -> None:
    """Write each graph and asset, and a manifest entry that as yet has no origin or variants."""
    for name, graph in source.graphs.items():
        export_graph(graph, folder / f"{name}.onnx")
    for name, content in source.assets.items():
        (folder / name).write_bytes(content)
    entry = ModelEntry(
        family=source.family,
        source="",
        revision="",
        licence="",
        settings=source.settings,
        assets={name: name for name in source.assets},
        graphs={name: graph_entry(graph) for name, graph in source.graphs.items()},
    )
    (folder / ENTRY_NAME).write_bytes(msgspec.json.encode(entry))


def graph_entry(source: GraphSource) -> GraphEntry:
    def shape(name: str, which: int) -> list[int]:
        axes = source.dynamic_axes.get(name, {})
        return [
            source.axis_ranges[axes[axis]][which] if axis in axes else length
            for axis, length in enumerate(source.example[name].shape)
        ]

    shapes = {name: (shape(name, 0), shape(name, 1), shape(name, 2)) for name in source.example}
    return GraphEntry(variants={}, shapes=shapes, is_decoder=bool(source.cache))

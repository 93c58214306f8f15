"""An input of a graph with the output that the exporter saw, to tell a sound runtime by."""

from pathlib import Path

import numpy as np

from backends.bundle import Role
from backends.contract import Backend, Tensors
from backends.errors import NoBackendError
from backends.rows import Rows

INPUT, OUTPUT = "input.", "output."
# Of a decoder's inputs: those with an entry for each token, and those that `Rows` works out.
TOKEN_INPUTS = ("embeddings", "tokens")
PLACEMENT_INPUTS = ("positions", "bias", "scored")

# Processors differ by a few percent, as between BF16 and FP32. A fault is off by half or more.
TOLERANCE = 0.2
CLASS_TOLERANCE = 0.4  # the share that may differ: a runner-up class is often a toss-up


def write_known_answer(
    backend: Backend, role: Role, graph: str, inputs: Tensors, path: Path
) -> None:
    inputs = {name: tensor for name, tensor in inputs.items() if name not in PLACEMENT_INPUTS}
    outputs = _answer(backend, role, graph, inputs)
    arrays = {INPUT + name: tensor for name, tensor in inputs.items()}
    for name, tensor in outputs.items():  # half the digits are plenty, and save megabytes
        halved = tensor.dtype == np.float32 and np.abs(tensor).max() <= np.finfo(np.float16).max
        arrays[OUTPUT + name] = tensor.astype(np.float16) if halved else tensor
    np.savez_compressed(path, allow_pickle=False, **arrays)


def check_known_answers(backend: Backend) -> None:
    """Load and run every graph of the bundle."""
    for role, model in backend.bundle.manifest.models.items():
        for graph, entry in model.graphs.items():
            if name := entry.variants[backend.target].known_answer:
                _check(backend, role, graph, backend.bundle.checked_path(name))


def _check(backend: Backend, role: Role, graph: str, path: Path) -> None:
    with np.load(path) as stored:
        inputs, expected = (
            {name.removeprefix(side): stored[name] for name in stored if name.startswith(side)}
            for side in (INPUT, OUTPUT)
        )
    outputs = _answer(backend, role, graph, inputs)
    for name, known in expected.items():
        is_float = np.issubdtype(known.dtype, np.floating)
        if outputs[name].shape != known.shape:
            error = 1.0
        elif is_float:
            wide = known.astype(np.float32)
            error = float(np.linalg.norm(outputs[name] - wide) / np.linalg.norm(wide))
        else:
            error = float(np.mean(outputs[name] != known))
        if not error <= (TOLERANCE if is_float else CLASS_TOLERANCE):  # nor is NaN
            raise NoBackendError(f"the {role} model's `{name}` is {error:.0%} off its known answer")


def _answer(backend: Backend, role: Role, graph: str, inputs: Tensors) -> Tensors:
    if not backend.bundle.manifest.models[role].graphs[graph].is_decoder:
        return backend.load_graph(role, graph, "within").run([inputs])[0]
    (name,) = inputs.keys() & TOKEN_INPUTS
    constants = {other: tensor for other, tensor in inputs.items() if other != name}
    rows = Rows(backend.load_decoder(role, graph), len(inputs[name]), constants)
    for part in inputs[name][:, :-1], inputs[name][:, -1:]:  # two steps, to try the cache
        step = rows.step({name: np.ascontiguousarray(part)}, np.ones(part.shape[:2], bool))
    logits = step.logits - step.logits.mean()  # a common offset means nothing
    rows.close()
    return {"logits": logits}

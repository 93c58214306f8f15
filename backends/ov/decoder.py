"""A decoder on OpenVINO. Its graph reads the cache in our own buffers, and gives what to add."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from backends.contract import PAST, Cache, Tensors
from backends.ov.graph import float_type
from backends.ov.stack import LayerStack
from backends.ov.weights import MappedModel
from backends.rows import HIDDEN, in_parts

# A change of any shape costs over half a step. So the cache grows by many slots at once, and a lone
# row's step is padded: four tokens take hardly longer than one.
GROWTH, STEP_MULTIPLE = 128, 4
FREE = -1
# A prompt is fed this many tokens at a time, over all rows: their scores stay near the processor.
PART_TOKENS = 256


def additions_name(past: ov.PartialShape) -> str:
    """The output that stacks the new keys and values of all past inputs of this shape."""
    return f"new.{past[1]}x{past[3]}"


class OpenVinoDecoder:
    def __init__(self, core: ov.Core, path: Path, threads: int) -> None:
        floats = float_type(core)
        settings = {
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": floats,
            # Eight-bit activations halve the time of a batch. Held to AVX2, their kernel fails.
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 32 if floats == "bf16" else 0,
            "ENABLE_CPU_PINNING": False,  # several graphs share the cores
            "SNIPPETS_MODE": "DISABLE",  # its fused attention fails on lengths that vary
            "CPU_RUNTIME_CACHE_CAPACITY": 48,  # kernels of about eight shapes, at 4 MB a shape
        }
        self._mapped = MappedModel(core, path)
        model = _with_cache_type(self._mapped.model, floats)
        self._compiled = core.compile_model(model, "CPU", settings)
        self._mapped.release()
        self._stacks: defaultdict[str, list[ov.ConstOutput]] = defaultdict(list)
        for port in self._compiled.inputs:
            if port.any_name.startswith(PAST):
                self._stacks[additions_name(port.partial_shape)].append(port)

    def open(self, rows: int, constants: Tensors) -> Cache:
        request = self._compiled.create_infer_request()
        return _OpenVinoCache(request, self._stacks, rows, constants, self._mapped.release)


def _with_cache_type(model: ov.Model, floats: str) -> ov.Model:
    stored = ov.Type.bf16 if floats == "bf16" else ov.Type.f16
    steps = ov.preprocess.PrePostProcessor(model)
    for port in model.inputs:
        if port.any_name.startswith(PAST):
            steps.input(port.any_name).tensor().set_element_type(stored)
            steps.output(additions_name(port.partial_shape)).tensor().set_element_type(stored)
    return steps.build()


class _OpenVinoCache:
    """Keys carry their position, so their order is free: new ones take the room of unseen ones."""

    def __init__(
        self,
        request: ov.InferRequest,
        stacks: dict[str, list[ov.ConstOutput]],
        rows: int,
        constants: Tensors,
        release_weights: Callable[[], None],
    ) -> None:
        self._request, self._constants = request, constants
        self._release_weights = release_weights
        self._stacks = {name: LayerStack(request, ports, rows) for name, ports in stacks.items()}
        self._held = np.zeros(0, np.intp)  # the slot that each place of the stacks holds
        self._resize(GROWTH)

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        bias = inputs["bias"]
        rows, _, new, _ = bias.shape
        seen = bias.max(axis=(0, 1, 2)) > HIDDEN
        self._held[~seen[self._held]] = FREE
        if len(self._held) - (used := self._used()) > 2 * GROWTH:
            self._resize(used + 1)
        if new <= PART_TOKENS // rows:
            return self._run_part(inputs)
        parts = in_parts(inputs, PART_TOKENS // rows)
        return np.concatenate([self._run_part(p)[:, :scored].copy() for p, scored in parts], 1)

    def keep(self, rows: NDArray[np.intp]) -> None:
        self._constants = {name: tensor[rows] for name, tensor in self._constants.items()}
        for stack in self._stacks.values():
            stack.arrange(rows, len(self._held))

    def close(self) -> None:
        del self._request, self._stacks

    def _run_part(self, inputs: Tensors) -> NDArray[np.float32]:
        bias = inputs["bias"]
        rows, _, new, total = bias.shape
        added = np.arange(total - new, total)
        padded = _rounded_up(new, STEP_MULTIPLE) if rows == 1 else new
        places = np.minimum(np.arange(padded), new - 1)  # the padding says the last token again
        slots = np.concatenate([self._held, added, np.full(padded - new, FREE)])
        feeds = {name: inputs[name][:, places] for name in inputs.keys() - {"bias", "scored"}}
        feeds["bias"] = np.where(slots == FREE, HIDDEN, bias.take(places, 2).take(slots, 3))
        feeds |= self._constants | {"scored": inputs["scored"]}
        outputs = self._request.infer(feeds, share_inputs=True, share_outputs=True)
        if total == new:  # the decoder's first run copies the weights into the kernels' layout
            self._release_weights()
        if (missing := new - np.count_nonzero(self._held == FREE)) > 0:
            self._resize(len(self._held) + missing)
        free = np.flatnonzero(self._held == FREE)[:new]
        self._held[free] = added
        for name, stack in self._stacks.items():
            stack.write(free, outputs[name].view(np.uint16))
        return np.asarray(outputs["logits"])

    def _used(self) -> int:
        return 1 + int(np.flatnonzero(self._held != FREE).max(initial=-1))

    def _resize(self, slots: int) -> None:
        room = _rounded_up(slots, GROWTH)
        spare = max(0, room - len(self._held))
        self._held = np.pad(self._held[:room], (0, spare), constant_values=FREE)
        for stack in self._stacks.values():
            stack.arrange(None, room)


def _rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple

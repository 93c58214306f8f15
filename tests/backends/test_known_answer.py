from types import SimpleNamespace

import numpy as np
import pytest

from backends.bundle import Bundle, GraphEntry, Manifest, ModelEntry, Variant, describe_file
from backends.errors import NoBackendError
from backends.known_answer import check_known_answers, write_known_answer


def multiplying(bundle, factor):
    graph = SimpleNamespace(run=lambda inputs: [{"y": one["x"] * factor} for one in inputs])
    return SimpleNamespace(bundle=bundle, target="onnx", load_graph=lambda *_: graph)


@pytest.mark.parametrize("factor", [1, 1e6])
def test_an_answer_of_any_size_passes_its_own_runtime_and_no_other(tmp_path, factor):
    graph = GraphEntry({"onnx": Variant("float", "float", [], "known.npz")})
    models = {"reader": ModelEntry("", "", "", "", {}, {}, {"reader": graph})}
    bundle, path = Bundle(tmp_path, Manifest(1, models, {})), tmp_path / "known.npz"
    inputs = {"x": np.arange(8, dtype=np.float32)}
    write_known_answer(multiplying(bundle, factor), "reader", "reader", inputs, path)
    bundle.manifest.files[path.name] = describe_file(path)

    check_known_answers(multiplying(bundle, factor))
    with pytest.raises(NoBackendError, match="100% off"):
        check_known_answers(multiplying(bundle, 2 * factor))

"""The line tagger's training, and that the box computes what was trained."""

import shutil
from pathlib import Path

import matplotlib
import numpy as np
import torch

from appliance.models.line_tagger import GAP, WEIGHTS, Tag, join_strips, tag_strips
from appliance.profile_files import SITE_WEIGHTS_VARIABLE
from export.training.scorers.fitting import save_weights
from export.training.tags.examples import generate_examples
from export.training.tags.faces import Faces
from export.training.tags.fitting import fit_tagger


def test_a_short_training_sees_struck_ink_and_runs_the_same_on_numpy(
    tmp_path, monkeypatch, one_thread
):
    for path in Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSerif*.ttf"):
        shutil.copy(path, tmp_path)
    examples = list(generate_examples(Faces.find(tmp_path), 300, seed=0))
    network = fit_tagger(examples, batches=40, seed=0)
    save_weights(tmp_path, WEIGHTS, network.pack())
    monkeypatch.setenv(SITE_WEIGHTS_VARIABLE, str(tmp_path))
    strips = [example.strip for example in examples]

    found = tag_strips(strips)

    expected = network(torch.from_numpy(join_strips(strips)).float()).sigmoid().detach().numpy()
    last = found[-1].chances
    np.testing.assert_allclose(last, expected[-GAP - len(last) : -GAP], atol=1e-4)
    chances = np.vstack([tags.chances for tags in found])[:, Tag.STRUCK]
    struck = np.vstack([example.labels for example in examples])[:, Tag.STRUCK] == 1
    assert chances[struck].mean() > 2 * chances[~struck].mean()

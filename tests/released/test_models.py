"""Bundles and templates from the release, and its client on the real pipeline's results."""

import json

import pytest
from PIL import Image

from backends.bundle import Bundle
from backends.known_answer import check_known_answers
from backends.selection import open_backend
from export.synthetic import generate
from export.synthetic.pages.form import form
from tests.support.daemon_process import ROOT
from tests.support.daemons import write_torn_slip


def saved(sample, path):
    Image.fromarray(sample.pixels).save(path)
    return path


@pytest.fixture(scope="module")
def toy_bundle(released, tmp_path_factory):
    released.run("toy_bundle", folder := tmp_path_factory.mktemp("toy"))
    return folder / "bundle"


@pytest.mark.parametrize("target", ["ov", "onnx"])
def test_a_released_bundle_opens_and_gives_its_known_answers(toy_bundle, target):
    bundle = Bundle.open(toy_bundle)
    bundle.verify()
    assert bundle.precisions(target) == {"reader": "int8"}
    assert bundle.manifest.report and bundle.manifest.samples["table"].tables
    assert bundle.manifest.models["reader"].graphs["reader"].variants[target].known_answer
    check_known_answers(open_backend(bundle, target, 1))


@pytest.mark.release
def test_a_released_bundle_of_real_models_reads_a_receipt(released, current, tmp_path):
    models = [f"{role}={ROOT}/build/test-models/{role}" for role in ("detector", "reader")]
    flags = [f"--model={model}" for model in (*models, "unified=none", "table=none")]
    out = ("--out", tmp_path / "bundle", "--cache", tmp_path / "steps")
    released.python("export/build.py", "--target", "ov", "--precision", "float", *flags, *out)
    scan = saved(receipt := generate("receipt"), tmp_path / "receipt.png")
    line = ("parse", scan, "--bundle", tmp_path / "bundle", "--fields", "receipt")
    found = json.loads(current.pagebox(*line, XDG_CACHE_HOME=tmp_path))
    assert found["fields"]["total"]["value"] == receipt.fields["total"]


def test_a_released_template_is_recognised(released, real_daemon, cache_home, tmp_path):
    blank = saved(form(0, "en", filling=None), tmp_path / "blank.png")
    site = ("--config", real_daemon.configuration, "--state", real_daemon.state)
    released.pagebox("templates", "add", "claim", blank, *site, XDG_CACHE_HOME=cache_home)
    filled = form(0, "en", filling=1)
    (page,) = real_daemon.client.parse(saved(filled, tmp_path / "filled.png")).pages
    assert page.template == "claim"
    assert filled.lines[0].text in [block.text for block in page.blocks]


def test_the_released_client_decodes_real_results_and_their_review(released, real_daemon, tmp_path):
    amounts = {"invoice": "total", "receipt": "total", "contract": "amount"}
    samples = {kind: generate(kind) for kind in amounts}
    jobs = [f"{kind}={saved(sample, tmp_path / f'{kind}.png')}" for kind, sample in samples.items()]
    write_torn_slip(torn := tmp_path / "torn.ppm")
    jobs += [f"invoice={torn}", f"={saved(generate('form', 5), tmp_path / 'form.png')}"]

    documents = released.run("clerk", real_daemon.endpoint, *jobs)

    for (kind, name), document in zip(amounts.items(), documents, strict=False):
        assert document["sent"]["fields"][name]["value"] == samples[kind].fields[name]
    assert documents[3]["sent"]["flagged_pages"] == [0]
    assert any(block.get("checkboxes") for block in documents[4]["sent"]["pages"][0]["blocks"])
    assert not any(document["final"]["flagged_pages"] for document in documents)

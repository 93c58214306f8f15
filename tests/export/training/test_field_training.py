"""The training of the network that chooses fields, and a site's own calibration."""

import json
import os
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from typer.testing import CliRunner

from appliance.profile_files import SITE_WEIGHTS_VARIABLE
from export.training.errors import LabelError
from export.training.fields.generator import generate_examples
from export.training.scorers.cli import app
from tests.support.typed_pages import fields_of, typed

BILL = "Invoice No: A-{}\nSubtotal  10.00\nVAT 20%  2.00\nTotal  12.00"


def fit(command, tmp_path, truths, *flags, out="weights"):
    """On a labelled folder whose pages are in the cache already."""
    for folder in (tmp_path / "bills", tmp_path / "cache/bills"):
        folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for n, truth in enumerate(truths):
        pages = msgspec.json.encode({"pages": [typed(BILL.format(1000 + n))]})
        (tmp_path / f"cache/bills/{n}.png.json").write_bytes(pages)
        record = {"file": f"{n}.png", "options": ["--fields", "invoice"], "fields": truth}
        lines.append(json.dumps(record))
    (tmp_path / "bills/truth.jsonl").write_text("\n".join(lines))
    line = [command, tmp_path / "bills", "--cache", tmp_path / "cache", "--out", tmp_path / out]
    CliRunner().invoke(app, [*map(str, line), *flags], catch_exceptions=False)
    return tmp_path / out


def test_made_up_documents_are_seeded_and_print_their_truth():
    first, again, other = (list(generate_examples(20, seed)) for seed in (1, 1, 2))
    assert first == again and first != other
    numbered = [example for example in first if example.truth.get("number")]
    printed = [example.truth["number"][0] in example.read()[0].whole for example in numbered]
    assert sum(printed) > 0.7 * len(printed) > 3


def test_a_seed_gives_the_same_documents_in_every_process():
    code = (
        "from export.training.fields.generator.author import Author\n"
        "authors = (Author('invoice', seed) for seed in range(200))\n"
        "print([(a.country.locale, a.invent_business(), a.say('person')) for a in authors])"
    )
    first, again = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == again and b"it_IT" in first


def test_a_seed_gives_the_same_weights_and_the_box_runs_them(tmp_path, monkeypatch):
    monkeypatch.setattr("export.training.fields.cli.FORMS_TRIED", 10)
    flags = "--generated", "40", "--epochs", "12"
    outs = [fit("fields", tmp_path, [{"total": "12.00"}] * 5, *flags, out=out) for out in "ab"]
    first, again = (np.load(out / "fields.npz") for out in outs)
    assert all(np.array_equal(first[name], again[name]) for name in first)
    monkeypatch.setenv(SITE_WEIGHTS_VARIABLE, str(outs[0]))
    assert fields_of(BILL.format(7))["total"].value == "12.00"


def test_a_site_whose_numbers_often_prove_wrong_gets_less_confidence(tmp_path, monkeypatch):
    assert fields_of(BILL.format(2000))["number"].status == "ok"
    truths = [{"number": f"A-{1000 + n - n % 2}", "total": "12.00"} for n in range(40)]
    monkeypatch.setenv(SITE_WEIGHTS_VARIABLE, str(fit("field-confidence", tmp_path, truths)))
    fields = fields_of(BILL.format(2000))
    assert fields["number"].status == "doubtful" and 0.35 < fields["number"].confidence < 0.7
    assert fields["total"].confidence > 0.9


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ({"buyer": "Nobody Ltd"}, "nothing to calibrate"),
        ({"totl": "12.00"}, "0.png.*no field `totl`"),
        ({"total": "twelve"}, "0.png.*`total`.*12.50"),
    ],
)
def test_labels_that_cannot_be_used_are_refused(tmp_path, truth, message):
    with pytest.raises(LabelError, match=message):
        fit("field-confidence", tmp_path, [truth])

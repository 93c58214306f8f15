import pymupdf

from appliance import pipeline
from appliance.options import Options
from appliance.scoring import read_weights
from appliance.service.warm_up import warm_up
from tests.support.drawing import SENTENCES


def test_a_first_job_finds_its_weights_loaded_despite_a_broken_profile(
    models, tmp_path, monkeypatch
):
    (tmp_path / "contract.toml").write_text("not = [toml")
    monkeypatch.setenv("PAGEBOX_FIELD_PROFILES", str(tmp_path))
    monkeypatch.setattr(models, "warm_up", lambda: None)  # every shape of the detector takes long
    read_weights.cache_clear()
    warm_up(models)
    loaded = read_weights.cache_info().misses
    document, options = pymupdf.open(), Options(formulas="off", fields="invoice")
    document.new_page().insert_text((72, 100), [*SENTENCES, "Total due 1,284.50"])
    document.save(tmp_path / "a.pdf")
    page = pipeline.read_page(models, tmp_path / "a.pdf", 0, options)
    assert pipeline.finish_document([page], options).fields["total"].value == "1284.50"
    assert read_weights.cache_info().misses == loaded

"""Finding checkpoints, and the command line. The hub is a folder."""

import json
import sys

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from export import build
from export.checkpoints import sources
from export.checkpoints.sources import find_checkpoint, find_checkpoints
from export.errors import BadArgumentsError, CheckpointError, NotDownloadedError
from export.models import DEFAULT_CHECKPOINTS, FAMILIES

MODEL_TYPES = {family.role: name for name, family in FAMILIES.items()}


def lay_out(folder, model_type):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}))
    (folder / "model.safetensors").write_bytes(b"weights")
    return folder


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """It serves the unified and table models. Gives the names asked of the network."""
    served = {
        DEFAULT_CHECKPOINTS[role]: lay_out(tmp_path / role / "c0ffee", MODEL_TYPES[role])
        for role in ("unified", "table")
    }
    asked = []

    def download(name, allow_patterns, local_files_only):
        if not local_files_only:
            asked.append(name)
        if name not in served:
            raise LocalEntryNotFoundError("403 Forbidden")
        return served[name]

    monkeypatch.setattr(sources, "snapshot_download", download)
    return asked


def test_without_the_default_pair_the_build_goes_on_with_a_notice():
    found, notice = find_checkpoints({})

    assert list(found) == ["unified", "table"]
    assert found["table"].revision == "c0ffee"
    for fact in ("no detector and no reader", "403 Forbidden", "slower", "--model reader=DIR"):
        assert fact in notice


def test_a_named_model_that_cannot_be_had_is_an_error():
    with pytest.raises(NotDownloadedError, match="someone/reader could not be downloaded"):
        find_checkpoints({"reader": "someone/reader"})


def test_a_named_reader_is_not_dropped_for_want_of_the_default_detector(tmp_path):
    reader = lay_out(tmp_path / "mine", MODEL_TYPES["reader"])

    with pytest.raises(NotDownloadedError, match="--model detector=DIR"):
        find_checkpoints({"reader": str(reader)})


def test_local_folders_need_no_network(tmp_path, hub):
    named = {
        role: str(lay_out(tmp_path / "own" / role, kind)) for role, kind in MODEL_TYPES.items()
    }

    found, notice = find_checkpoints(named)

    assert (found.keys(), notice, hub) == (named.keys(), None, [])
    assert all("/" not in checkpoint.source for checkpoint in found.values())


def test_a_bare_state_dict_borrows_the_default_settings_without_the_network(tmp_path, hub):
    (tmp_path / "tuned.pt").write_bytes(b"tuned")

    found = find_checkpoint("table", str(tmp_path / "tuned.pt"))

    assert (found.weights.name, found.settings[0].parent.name, hub) == ("tuned.pt", "c0ffee", [])
    with pytest.raises(CheckpointError, match=r"put its config\.json"):
        find_checkpoint("reader", str(tmp_path / "tuned.pt"))


@pytest.mark.parametrize("model_type", ["bert", MODEL_TYPES["reader"]])
def test_an_unknown_architecture_gets_the_list_of_families(tmp_path, model_type):
    with pytest.raises(CheckpointError, match=rf"`{model_type}`.*idefics3 \(unified\).*add one"):
        find_checkpoint("table", str(lay_out(tmp_path / "odd", model_type)))


def test_a_changed_setting_changes_the_digest(tmp_path):
    folder = lay_out(tmp_path / "own", MODEL_TYPES["table"])
    before = find_checkpoint("table", str(folder)).digest
    (folder / "preprocessor_config.json").write_text("{}")

    assert find_checkpoint("table", str(folder)).digest != before


def test_optional_roles_can_be_left_out():
    found, notice = find_checkpoints(dict.fromkeys(("detector", "reader", "table"), "none"))

    assert (list(found), notice) == (["unified"], None)
    for role in ("unified", "reader"):
        with pytest.raises(BadArgumentsError):
            find_checkpoints({role: "none"})


@pytest.mark.parametrize(
    ("model", "status", "complaint"),
    [
        ("layout=x", 2, "one of unified, detector"),
        ("reader", 2, "ROLE=SOURCE"),
        ("table=missing.pt", 20, "there is no file missing.pt"),
    ],
)
def test_a_mistake_gets_one_line_and_a_status(monkeypatch, capsys, model, status, complaint):
    monkeypatch.setattr(sys, "argv", ["pagebox-export", "--target", "ov", "--model", model])

    with pytest.raises(SystemExit) as ending:
        build.main()

    (line,) = capsys.readouterr().err.splitlines()
    assert ending.value.code == status and complaint in line

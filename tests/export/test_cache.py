import os

import pytest

from export import cache as caching
from export.cache import StepCache, code_of


def write(folder):
    (folder / "result").write_text("whole")


def fail(folder):
    (folder / "result").write_text("ha")
    raise KeyboardInterrupt


def test_a_step_runs_once_for_a_key(tmp_path):
    first = StepCache(tmp_path).step("", ["key"], write)

    assert StepCache(tmp_path).step("", ["key"], fail) == first
    assert StepCache(tmp_path).step("", ["other"], write).digest == first.digest


def test_an_interrupted_or_truncated_step_runs_again(tmp_path):
    cache = StepCache(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        cache.step("", 1, fail)
    (cache.step("", 1, write).folder / "result").write_text("")

    assert (cache.step("", 1, write).folder / "result").read_text() == "whole"


def test_only_steps_long_unused_are_dropped(tmp_path):
    cache = StepCache(tmp_path)
    used, unused = (cache.step("", key, write).folder for key in (1, 2))
    for folder in (used, unused):
        os.utime(folder, (0, 0))
    cache.step("", 1, fail)

    cache.drop_unused()

    assert used.exists() and not unused.exists()


def test_only_the_code_that_a_step_runs_decides_its_key(tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "ROOT", tmp_path)
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours" / "__init__.py").touch()

    def digest(**modules):
        for name, code in modules.items():
            (tmp_path / "ours" / f"{name}.py").write_text(code)
        caching._parse.cache_clear()
        return code_of("ours.step", within=("ours",))

    before = digest(step="from ours import used", used="A = 1", unrelated="B = 1")
    assert digest(unrelated="B = 2", used="# Why.\nA = (1)") == before
    assert digest(used="A = 2") != before
    caching._parse.cache_clear()


@pytest.mark.parametrize(
    ("module", "within"), [("export.moved", "export"), ("export.cache", "export.moved")]
)
def test_a_key_that_names_a_missing_module_is_an_error(module, within):
    with pytest.raises(ModuleNotFoundError, match=r"export\.moved"):
        code_of(module, within=(within,))

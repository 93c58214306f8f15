"""A reader that was tuned for one language is gated on that language."""

import string
from dataclasses import replace

import msgspec
import pytest

from backends.bundle import Bundle, describe_file
from backends.selection import open_backend
from export.errors import RefusedError
from export.gate.labelled_pages import LabelledPage
from export.gate.suites import lines
from export.synthetic import generate

PAGES = [generate("receipt", seed, language) for seed in (0, 1) for language in ("en", "zh")]
LABELLED = [LabelledPage(page.pixels, page.blocks) for page in PAGES]


def with_alphabet(folder, source, keeps):
    """The real bundle, with every other character of its reader replaced."""
    bundle = Bundle.open(source)
    name = bundle.manifest.models["reader"].assets["alphabet.json"]
    characters = msgspec.json.decode((source / name).read_bytes())
    for file in bundle.manifest.files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        if file != name:
            (folder / file).symlink_to(source.resolve() / file)
    (folder / name).write_bytes(msgspec.json.encode([c if c in keeps else "?" for c in characters]))
    bundle.manifest.files[name] = describe_file(folder / name)
    return open_backend(replace(bundle, folder=folder), "ov", 1)


def test_a_reader_without_chinese_is_held_to_english_alone(tmp_path, bundle_folder):
    backend = with_alphabet(tmp_path, bundle_folder, {*string.printable, *"£€"})

    assert lines.score(backend, LABELLED)["cer"] < lines.SUITE.worst_float["cer"]


def test_a_reader_of_both_languages_is_held_to_both():
    alphabet = {character for page in PAGES for line in page.lines for character in line.text}

    assert len(lines.select_spelt(alphabet, LABELLED)) == len(LABELLED)


def test_a_reader_of_neither_is_refused_with_the_reason():
    with pytest.raises(RefusedError, match="neither English nor Chinese"):
        lines.select_spelt(set(string.digits), LABELLED)

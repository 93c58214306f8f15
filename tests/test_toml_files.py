"""One loader reads the configuration, field profiles and training recipes."""

import codecs

import pytest

from appliance.configuration import load_configuration
from appliance.errors import BadOptionsError, PageboxError
from appliance.fields.profile import read_profile
from export.training.recipe import SHIPPED, read_recipe

PROFILE = """version = 1
[fields.date]
type = "date"
labels = ["日期"]
[fields.total]
type = "amount"
labels = ["Total"]
"""
FILES = {
    "configuration": (load_configuration, "# 前台\n[worker]\nthreads = 3\n"),
    "profile": (read_profile, PROFILE),
    "recipe": (lambda path: read_recipe(str(path)), (SHIPPED / "raster-scan.toml").read_text()),
}
NOTEPAD = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}


@pytest.mark.parametrize("encoding", NOTEPAD)
@pytest.mark.parametrize("kind", FILES)
def test_a_file_saved_by_notepad_reads_like_a_clean_one(tmp_path, kind, encoding):
    read, text = FILES[kind]
    (path := tmp_path / "site.toml").write_text(text)
    clean = read(path)
    path.write_bytes(NOTEPAD[encoding] + text.replace("\n", "\r\n").encode(encoding))
    assert read(path) == clean


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("kind", FILES)
def test_another_encoding_is_named_as_the_cause(tmp_path, kind, encoding):
    read, text = FILES[kind]
    (path := tmp_path / "site.toml").write_bytes(f"# 发票\n{text}".encode(encoding))
    with pytest.raises(PageboxError, match=r"site\.toml is not UTF-8"):
        read(path)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"amount"', '"money"', ["`fields.total.type`", "'amount'"]),
        ('"date"\n', '"day"\n', ["`fields.date.type`"]),
        ('["Total"]', '"Total"', ["`fields.total.labels`", "a list"]),
        ('["Total"]', '["Total", 7]', ["`fields.total.labels[1]`", "in quotes"]),
        ('labels = ["Total"]', 'lables = ["Total"]', ["did you mean `fields.total.labels`"]),
        ('type = "amount"', "", ["`fields.total`", "needs `type`"]),
        ('labels = ["Total"]', "patterns = ['(']", ["`fields.total`", "regular expression"]),
        ('labels = ["Total"]', 'patterns = ["\\d"]', ["line 7", "`patterns`", "single quotes"]),
        ('["Total"]', "[" * 5000, ["not valid TOML"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_in_a_profile_names_its_field(tmp_path, old, new, words):
    (path := tmp_path / "site.toml").write_text(PROFILE.replace(old, new))
    with pytest.raises(BadOptionsError) as refusal:
        read_profile(path)
    for word in [str(path), *words]:
        assert word in str(refusal.value)

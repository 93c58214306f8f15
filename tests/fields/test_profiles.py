"""A site's profile that builds on a shipped one."""

import pytest

from appliance.errors import BadOptionsError
from appliance.fields.catalogue import find_profile
from appliance.profile_files import SITE_FOLDER_VARIABLE

EXTENSION = """
version = 1
extends = "invoice"
required = ["total", "cost_centre"]
fields.total.labels = ["damage"]
fields.total.position = ["left"]
fields.cost_centre = { type = "code", labels = ["cost centre"] }
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv(SITE_FOLDER_VARIABLE, str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("name", ["ours", "invoice"])
def test_an_extension_adds_labels_and_fields_and_replaces_choices(site, name):
    shipped = find_profile("invoice")
    (site / f"{name}.toml").write_text(EXTENSION)
    profile = find_profile(name)
    assert profile.fields["total"].labels == [*shipped.fields["total"].labels, "damage"]
    assert profile.fields["total"].position == ["left"]
    assert list(profile.fields) == [*shipped.fields, "cost_centre"]
    assert profile.required_fields == ["total", "cost_centre"]
    assert (profile.kind, profile.items) == ("invoice", shipped.items)


def test_a_changed_profile_is_read_again_and_an_unchanged_one_is_not(site):
    (site / "ours.toml").write_text(EXTENSION)
    assert find_profile("ours") is find_profile("ours")
    (site / "ours.toml").write_text(EXTENSION.replace('"total", ', ""))
    assert find_profile("ours").required_fields == ["cost_centre"]


def test_fields_that_are_not_optional_are_required_by_default(site):
    (site / "ours.toml").write_text(
        'version = 1\nfields.a = { type = "code", labels = ["a"] }\n'
        'fields.b = { type = "code", labels = ["b"], optional = true }'
    )
    assert find_profile("ours").required_fields == ["a"]


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ('"invoice"', '"../invoice"', "`extends` takes one of .*invoice"),
        ('"cost_centre"]', '"cost_center"]', "`required` names `cost_center`"),
    ],
)
def test_a_faulty_extension_is_refused(site, before, after, message):
    (site / "ours.toml").write_text(EXTENSION.replace(before, after))
    with pytest.raises(BadOptionsError, match=message):
        find_profile("ours")

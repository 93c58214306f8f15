"""What makes a folder's results count as out of date."""

from appliance.configuration import Configuration
from appliance.fingerprints import take_fingerprints
from appliance.profile_files import SITE_WEIGHTS_VARIABLE


def test_a_sites_own_weights_change_every_result(tmp_path, monkeypatch):
    monkeypatch.setenv(SITE_WEIGHTS_VARIABLE, str(tmp_path))
    before = take_fingerprints(Configuration(), "bundle")
    assert take_fingerprints(Configuration(), "bundle") == before
    (tmp_path / "field_confidence.npz").write_bytes(b"fitted")
    assert take_fingerprints(Configuration(), "bundle").for_job({}) != before.for_job({})

"""Business fields, found by the labels, positions, patterns and sums of a TOML profile."""

from appliance.fields.catalogue import check_options, use_profile_file
from appliance.fields.extraction import extract

__all__ = ["check_options", "extract", "use_profile_file"]

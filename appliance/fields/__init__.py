"""Business fields: code proposes values, a small model chooses among them, and code checks."""

from appliance.fields.catalogue import check_options, use_profile_file
from appliance.fields.extraction import extract, read_fields

__all__ = ["check_options", "extract", "read_fields", "use_profile_file"]

"""Where field profiles and a site's weights lie. The daemon looks too, and loads neither."""

import os
from pathlib import Path

SHIPPED_FOLDER = Path(__file__).parent / "data" / "firmware_config" / "fields"
DEFAULT_SITE_FOLDER = "/etc/pagebox/fields"

# Variables of the environment, so that worker processes see what their parent saw.
SITE_FOLDER_VARIABLE = "PAGEBOX_FIELD_PROFILES"
SITE_WEIGHTS_VARIABLE = "PAGEBOX_WEIGHTS"
FILE_VARIABLE = "PAGEBOX_FIELD_PROFILE_FILE"


def list_profiles(configured_folder: str = "") -> list[Path]:
    """The shipped profiles, then the site's.

    A later file takes the place of an earlier one of the same name.
    """
    site = Path(configured_folder or os.environ.get(SITE_FOLDER_VARIABLE) or DEFAULT_SITE_FOLDER)
    paths = [*sorted(SHIPPED_FOLDER.glob("*.toml")), *sorted(site.glob("*.toml"))]
    return [*paths, Path(given)] if (given := os.environ.get(FILE_VARIABLE)) else paths


def find_site_weights() -> Path:
    return Path(os.environ.get(SITE_WEIGHTS_VARIABLE) or "/etc/pagebox/weights")

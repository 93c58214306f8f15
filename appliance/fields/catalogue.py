"""From the names in a job's options to a profile and a locale."""

import os
from functools import lru_cache
from pathlib import Path

from babel import Locale, UnknownLocaleError

from appliance.errors import BadOptionsError
from appliance.fields.profile import SHIPPED_FOLDER, Profile, read_profile
from appliance.options import Options

# Variables of the environment, so that worker processes see what their parent saw.
SITE_FOLDER_VARIABLE = "PAGEBOX_FIELD_PROFILES"
_FILE_VARIABLE = "PAGEBOX_FIELD_PROFILE_FILE"

_DEFAULT_SITE_FOLDER = "/etc/pagebox/fields"
_SHOWN_LENGTH = 60  # of a client's word, when it is quoted back in an error


def check_options(options: Options) -> None:
    """Refuse a job whose profile or locale is unknown or faulty, before any page is read."""
    find_locale(options.locale)
    if options.fields is not None:
        find_locale(find_profile(options.fields).locale)


def use_profile_file(path: Path) -> str:
    """Let this process and its children use the profile in `path`. Returns its name."""
    read_profile(path)
    os.environ[_FILE_VARIABLE] = str(path.absolute())
    return path.stem


def find_profile(name: str) -> Profile:
    # The name may come from a client. It is only compared with those of files, never made a path.
    site_folder = Path(os.environ.get(SITE_FOLDER_VARIABLE) or _DEFAULT_SITE_FOLDER)
    paths = [*SHIPPED_FOLDER.glob("*.toml"), *site_folder.glob("*.toml")]
    if given := os.environ.get(_FILE_VARIABLE):
        paths.append(Path(given))
    known = {path.stem: path for path in paths}
    if name not in known:
        raise BadOptionsError(
            f"there is no field profile {name[:_SHOWN_LENGTH]!r}; "
            f"choose from {', '.join(sorted(known))}"
        )
    try:
        return _read_once(known[name], known[name].read_bytes())
    except OSError as error:
        raise BadOptionsError(f"cannot read {known[name]}: {error.strerror}") from error


@lru_cache(maxsize=32)
def _read_once(path: Path, content: bytes) -> Profile:
    """A profile takes longer to parse than a page to search. New `content` is parsed again."""
    return read_profile(path)


def find_locale(name: str | None) -> Locale | None:
    if name is None:
        return None
    try:
        return Locale.parse(name[:_SHOWN_LENGTH].replace("-", "_"))
    except (ValueError, UnknownLocaleError) as error:
        raise BadOptionsError(
            f"there is no locale {name[:_SHOWN_LENGTH]!r}; "
            "give a language and a country, such as en_GB, en_US, de_DE or zh_CN"
        ) from error

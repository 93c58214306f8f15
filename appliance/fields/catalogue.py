"""From the names in a job's options to a profile and a locale."""

import os
from functools import lru_cache
from pathlib import Path

from babel import Locale, UnknownLocaleError

from appliance.errors import BadOptionsError
from appliance.fields.profile import Profile, read_profile
from appliance.options import Options
from appliance.profile_files import FILE_VARIABLE, list_profiles

_SHOWN_LENGTH = 60  # of a client's word, when it is quoted back in an error


def check_options(options: Options) -> None:
    """Refuse a job whose profile or locale is unknown or faulty, before any page is read."""
    find_locale(options.locale)
    if options.fields is not None:
        find_locale(find_profile(options.fields).locale)


def use_profile_file(path: Path) -> str:
    """Let this process and its children use the profile in `path`. Returns its name."""
    read_profile(path)
    os.environ[FILE_VARIABLE] = str(path.absolute())
    return path.stem


def find_profile(name: str) -> Profile:
    # The name may come from a client. It is only compared with those of files, never made a path.
    known = {path.stem: path for path in list_profiles()}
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

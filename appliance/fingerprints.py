"""All that a result depends on besides its file and its job's options, as short hashes."""

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from appliance.configuration import Configuration
from appliance.profile_files import find_site_weights, list_profiles
from appliance.protocol.status import Fingerprints


def take_fingerprints(configuration: Configuration, bundle_fingerprint: str) -> Fingerprints:
    """Hash the bundle and the site's settings.

    Every profile counts, since one may extend another.
    """
    defaults = msgspec.to_builtins(configuration.options) | {"password": None}
    large = _list_times(configuration.templates_folder) + _list_times(find_site_weights())
    plain = digest([bundle_fingerprint, defaults, large])
    # Not the learnt layouts themselves: every approval would have all folders read again.
    suppliers = [Path(configuration.paths.suppliers)] if configuration.paths.suppliers else []
    files = _read_all(list_profiles(configuration.paths.fields) + suppliers)
    with_fields = digest([plain, files, configuration.review.learn_layouts])
    return Fingerprints(with_fields if configuration.options.wants_fields else plain, with_fields)


def digest(facts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(facts, order="sorted")).hexdigest()[:12]


def _list_times(folder: Path) -> list[tuple[str, int]]:
    """Templates and weights are large, and only commands write them, so their times will do."""
    with contextlib.suppress(OSError):  # on a box, not every user may look into the state
        return [(path.name, path.stat().st_mtime_ns) for path in sorted(folder.glob("[!.]*"))]
    return []


def _read_all(paths: Iterable[Path]) -> list[tuple[bytes, bytes]]:
    contents = []
    for path in paths:
        with contextlib.suppress(OSError):  # the job that needs it gets the error
            contents.append((path.name.encode(errors="surrogateescape"), path.read_bytes()))
    return contents

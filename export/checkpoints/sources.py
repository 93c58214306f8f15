"""Find a role's checkpoint: on the hub, in a folder, or as a bare state dict."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError

from backends.bundle import LINE_MODEL_FLAGS, WITHOUT_LINE_MODELS, Role, describe_file
from export.cache import digest_of
from export.errors import BadArgumentsError, CheckpointError, NotDownloadedError
from export.models import DEFAULT_CHECKPOINTS, FAMILIES, Family

SETTINGS_FILES = ["*.json", "*.txt", "*.jinja"]
SAFE_WEIGHTS = "model.safetensors"
WEIGHTS_FILES = [  # by preference
    SAFE_WEIGHTS,
    *("pytorch_model.bin", "pytorch_model.pth", "model.pt", "model.pth"),
    *("unimernet_tiny.pth", "unimernet_small.pth", "unimernet_base.pth"),
]

LEFT_OUT = "none"
PAIR: tuple[Role, ...] = ("detector", "reader")


@dataclass(frozen=True)
class Checkpoint:
    family: Family
    weights: Path
    settings: list[Path]  # configuration, pre-processing, alphabet, tokenizer
    source: str
    revision: str
    licence: str
    digest: str  # of the weights and settings


def find_checkpoints(named: dict[Role, str]) -> tuple[dict[Role, Checkpoint], str | None]:
    """The named and the default checkpoints, and a notice if the default pair had to be left."""
    wanted = {role: n for role, n in (DEFAULT_CHECKPOINTS | named).items() if n != LEFT_OUT}
    if "unified" not in wanted:
        raise BadArgumentsError("every bundle needs a unified model")
    if ("detector" in wanted) != ("reader" in wanted):
        raise BadArgumentsError(
            "the detector and the reader work together: leave out both or neither"
        )
    found: dict[Role, Checkpoint] = {}
    missing: list[NotDownloadedError] = []
    for role in sorted(wanted, key=lambda role: role not in named):  # the user's mistakes first
        try:
            found[role] = find_checkpoint(role, wanted[role])
        except NotDownloadedError as error:
            if role not in PAIR or named.keys() & PAIR:
                raise NotDownloadedError(f"{error} Name a folder: --model {role}=DIR") from error
            missing.append(error)
    notice = (
        f"This bundle has no detector and no reader. {missing[0]}\n"
        f"So {WITHOUT_LINE_MODELS}.\n"
        f"Fetch {' and '.join(wanted[role] for role in PAIR)} elsewhere, "
        f"and pass {LINE_MODEL_FLAGS}."
        if missing
        else None
    )
    return {role: found[role] for role in wanted if not (missing and role in PAIR)}, notice


def find_checkpoint(role: Role, name: str) -> Checkpoint:
    path = Path(name).expanduser()
    if path.is_file():
        return _describe(role, _folder_for_state_dict(role, path), path, path.name)
    if path.is_dir():
        return _describe(role, path, _weights_in(path), path.resolve().name)
    if path.parent.is_dir() and path.suffix in {".pt", ".pth", ".safetensors"}:
        raise CheckpointError(f"there is no file {name}")
    for weights in WEIGHTS_FILES:  # one at a time, since many repositories hold the same twice
        folder = _download(name, [*SETTINGS_FILES, "README.md", weights])
        if (folder / weights).exists():
            break
    return _describe(role, folder, _weights_in(folder), name, revision=folder.name)


def _download(name: str, patterns: list[str], offline: bool = False) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, local_files_only=offline))
    except HFValidationError as error:
        raise CheckpointError(f"{name} is no folder, file or hub name") from error
    except (OSError, httpx2.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise NotDownloadedError(f"{name} could not be downloaded ({cause}).") from error


def _weights_in(folder: Path) -> Path:
    found = [folder / name for name in WEIGHTS_FILES if (folder / name).exists()]
    if not found:
        raise CheckpointError(
            f"{folder} holds none of {', '.join(WEIGHTS_FILES)}: name the weights file itself"
        )
    return found[0]


def _folder_for_state_dict(role: Role, weights: Path) -> Path:
    """Its own folder, or else the default checkpoint's, if that was ever downloaded."""
    if (weights.parent / "config.json").exists() or role not in DEFAULT_CHECKPOINTS:
        return weights.parent
    try:
        return _download(DEFAULT_CHECKPOINTS[role], SETTINGS_FILES, offline=True)
    except NotDownloadedError as error:
        raise CheckpointError(
            f"{weights} holds only weights: put its config.json and its processor's files beside it"
        ) from error


def _describe(
    role: Role, folder: Path, weights: Path, source: str, revision: str | None = None
) -> Checkpoint:
    family = _family_of(role, folder / "config.json")
    settings = sorted(path for pattern in SETTINGS_FILES for path in folder.glob(pattern))
    weights_hash = describe_file(weights).sha256
    return Checkpoint(
        family,
        weights,
        settings,
        source,
        revision or f"sha256:{weights_hash}",
        _licence(weights.parent / "README.md"),
        digest_of([weights_hash, {path.name: describe_file(path) for path in settings}]),
    )


def _family_of(role: Role, config: Path) -> Family:
    try:
        architecture = str(json.loads(config.read_bytes())["model_type"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        problem = f"{config} is missing, or gives no `model_type`"
        raise CheckpointError(f"{problem}. {_known_families()}") from error
    family = FAMILIES.get(architecture)
    if not family or family.role != role:
        raise CheckpointError(
            f"{config.parent} is a `{architecture}`, which is no family of the {role} role. "
            + _known_families()
        )
    return family


def _known_families() -> str:
    known = ", ".join(f"{name} ({family.role})" for name, family in FAMILIES.items())
    return f"The families are {known}; docs/export.md shows how to add one."


def _licence(card: Path) -> str:
    text = card.read_text("utf-8", errors="replace") if card.exists() else ""
    stated = re.search(r"^license: *(\S+)", text, re.MULTILINE)
    return stated[1] if stated else "not stated"

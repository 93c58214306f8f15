"""Put a finished bundle in the place of the last one."""

import ctypes
import errno
import os
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

import msgspec

from backends.atomic_files import sync
from backends.bundle import MANIFEST_NAME, Bundle, Manifest, Role
from export.bundle_layout import Contents, lay_out
from export.errors import WouldReplaceError

AT_FDCWD, RENAME_EXCHANGE = -100, 2  # from Linux's headers


def check_replaceable(out: Path, roles: Collection[Role]) -> None:
    """Refuse a folder that holds anything which the new bundle lacks: it is replaced whole."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    advice = "remove it, or name another folder with --out"
    try:
        manifest = msgspec.json.decode((out / MANIFEST_NAME).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise WouldReplaceError(f"{out} exists and is no bundle of ours: {advice}") from error
    present = {str(path.relative_to(out)) for path in out.rglob("*") if not path.is_dir()}
    if foreign := present - {MANIFEST_NAME, *manifest.files}:
        raise WouldReplaceError(f"{out / min(foreign)} is not part of the bundle there: {advice}")
    if lost := [role for role in manifest.models if role not in roles]:
        flags = " ".join(f"--model {role}=DIR" for role in lost)
        raise WouldReplaceError(
            f"the bundle in {out} has a {' and a '.join(lost)}, and the new one would not: "
            f"pass {flags}, or name another folder with --out"
        )


def publish(contents: Contents, out: Path) -> Bundle:
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as scratch:
        new = Path(scratch, "bundle")
        lay_out(contents, new, shutil.copyfile).verify()
        sync(new, *new.rglob("*"))
        check_replaceable(out, contents.models)  # again, minutes later
        if out.exists():
            _exchange(new, out)
        else:
            new.rename(out)
    sync(out.parent)
    return Bundle.open(out)


def _exchange(new: Path, old: Path) -> None:
    """Swap two folders in one step, so that there is no moment without a bundle."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.renameat2(AT_FDCWD, bytes(new), AT_FDCWD, bytes(old), RENAME_EXCHANGE) == 0:
        return
    if (number := ctypes.get_errno()) != errno.EINVAL:
        raise OSError(number, os.strerror(number), str(old))
    old.rename(new.with_name("old"))  # a network file system takes two
    new.rename(old)

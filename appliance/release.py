"""Packs a release into one file that a box can install with nothing but Python.

The file is a tar archive followed by a small zip archive, which holds the installer and the
checksums. Python runs a file that ends in a zip archive, but not one of more than 2 GB. Where
FAT32 could not hold that file, the tar archive lies beside it instead, in numbered parts.
"""

import contextlib
import hashlib
import io
import json
import platform
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

from appliance.batch.output import replacing, writing
from appliance.service.errors import PackError
from backends.bundle import MANIFEST_NAME, Bundle, describe_file

DATA = Path(__file__).parent / "data"
FORMAT_VERSION = 2
FAT32_LARGEST_FILE = (1 << 32) - 1
# More than the headers and padding of one file in the archive, and than the installer.
HEADER_BYTES, INSTALLER_BYTES = 4 << 10, 1 << 20


class PartWriter(io.RawIOBase):
    """Writes NAME.1, NAME.2 and so on, which appear when `files` is closed."""

    def __init__(self, archive: Path, files: contextlib.ExitStack) -> None:
        self.sizes: dict[str, int] = {}
        self._archive, self._files = archive, files
        self._start_part()

    def write(self, content: Any) -> int:
        if self.sizes[self._name] + len(content) > FAT32_LARGEST_FILE:
            self._start_part()
        self.sizes[self._name] += len(content)
        return self._stream.write(content)

    def _start_part(self) -> None:
        self._name = f"{self._archive.name}.{len(self.sizes) + 1}"
        self.sizes[self._name] = 0
        self._stream = self._files.enter_context(replacing(self._archive.with_name(self._name)))


def pack_release(source: Path, bundle: Bundle, out: Path, gpu: bool) -> list[Path]:
    """Gather the wheels and write the archive.

    Wheels are fetched for this machine's Python and processor, which the box must share.
    """
    bundle.verify()
    if gpu and "trt" not in bundle.targets:
        raise PackError(
            f"--gpu needs a bundle built with `--target trt`, and {bundle.folder} is not"
        )
    if not (constraints := source / "constraints.txt").is_file():
        raise PackError(f"{source.resolve()} is not the Pagebox source: name that with --source")
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out)  # TensorRT would not fit a /tmp in memory
    with scratch as wheels:
        wanted = f"{source.resolve()}[{'gpu' if gpu else 'runtime'}]"
        fetch = ["wheel", "--wheel-dir", wheels, "--constraint", str(constraints), wanted, "pip"]
        if subprocess.run([sys.executable, "-m", "pip", *fetch], stdout=sys.stderr).returncode:
            raise PackError("pip could not gather the wheels; its reason is above")
        return write_archive(Path(wheels), bundle, out, gpu)


def write_archive(wheels: Path, bundle: Bundle, out: Path, gpu: bool) -> list[Path]:
    """Write the archive. Gives its path, and then those of its parts if it has any."""
    files = {f"wheels/{path.name}": path for path in sorted(wheels.glob("*.whl"))}
    files |= {f"bundle/{n}": bundle.folder / n for n in (MANIFEST_NAME, *bundle.manifest.files)}
    for folder in ("systemd", "firmware_config"):
        listed = sorted(path for path in (DATA / folder).glob("[!._]*") if path.is_file())
        files |= {f"{folder}/{path.name}": path for path in listed}
    checksums = {name: describe_file(path).sha256 for name, path in files.items()}
    version = next(wheels.glob("pagebox-*.whl")).name.split("-")[1]
    name = f"{version}-{hashlib.sha256(json.dumps(checksums).encode()).hexdigest()[:8]}"
    release = {
        "format": FORMAT_VERSION,
        "name": name,
        "python": ".".join(platform.python_version_tuple()[:2]),
        "machine": platform.machine(),
        "glibc": _find_needed_glibc(wheels.glob("*.whl")),
        "gpu": gpu,
        "files": checksums,
    }
    archive, parts = out / f"pagebox-{name}.pyz", {}
    size = sum(path.stat().st_size + HEADER_BYTES for path in files.values()) + INSTALLER_BYTES
    with contextlib.ExitStack() as written:
        stream = written.enter_context(replacing(archive))
        if size <= FAT32_LARGEST_FILE:
            _write_tar(files, stream)
        else:
            _write_tar(files, writer := PartWriter(archive, written))
            parts = writer.sizes
        program = io.BytesIO()
        with zipfile.ZipFile(program, "w") as zipped:
            zipped.write(files["systemd/install.py"], "__main__.py")
            zipped.writestr("release.json", json.dumps(release | {"parts": parts}))
        stream.write(program.getvalue())
    return [archive, *map(archive.with_name, parts)]


def _write_tar(files: dict[str, Path], stream: BinaryIO | PartWriter) -> None:
    with tarfile.open(fileobj=stream, mode="w|", dereference=True) as tar:
        for member, path in files.items():
            tar.add(path, member)


def _find_needed_glibc(wheels: Iterable[Path]) -> list[int]:
    """pip chose the wheels for this machine's. Each names the versions that it can do with."""
    tags = (re.findall(r"manylinux_(\d+)_(\d+)", wheel.name) for wheel in wheels)
    least = (min([int(major), int(minor)] for major, minor in found) for found in tags if found)
    return max(least, default=[])

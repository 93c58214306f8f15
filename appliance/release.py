"""Packs a release into one file that a box can install with nothing but Python.

The file is a tar archive followed by a small zip archive, which holds the installer and the
checksums. Python runs a file that ends in a zip archive, but not one of more than 2 GB.
"""

import hashlib
import io
import json
import platform
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from appliance.batch.output import replacing
from appliance.service.errors import PackError
from backends.bundle import MANIFEST_NAME, Bundle, describe_file

DATA = Path(__file__).parent / "data"
FORMAT_VERSION = 1
FAT32_LARGEST_FILE = (1 << 32) - 1


def pack_release(source: Path, bundle_folder: Path, out: Path, gpu: bool) -> Path:
    """Wheels are fetched for this machine's Python and processor, which the box must share."""
    bundle = Bundle.open(bundle_folder)
    bundle.verify()
    if gpu and "trt" not in bundle.targets:
        raise PackError(
            f"--gpu needs a bundle built with `--target trt`, and {bundle_folder} is not"
        )
    if not (constraints := source / "constraints.txt").is_file():
        raise PackError(f"{source.resolve()} is not the Pagebox source: name that with --source")
    with tempfile.TemporaryDirectory() as wheels:
        wanted = f"{source.resolve()}[{'gpu' if gpu else 'runtime'}]"
        fetch = ["wheel", "--wheel-dir", wheels, "--constraint", str(constraints), wanted, "pip"]
        if subprocess.run([sys.executable, "-m", "pip", *fetch], stdout=sys.stderr).returncode:
            raise PackError("pip could not gather the wheels; its reason is above")
        return write_archive(Path(wheels), bundle, out, gpu)


def write_archive(wheels: Path, bundle: Bundle, out: Path, gpu: bool) -> Path:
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
        "gpu": gpu,
        "files": checksums,
    }
    program = io.BytesIO()
    with zipfile.ZipFile(program, "w") as zipped:
        zipped.write(files["systemd/install.py"], "__main__.py")
        zipped.writestr("release.json", json.dumps(release))
    archive = out / f"pagebox-{name}.pyz"
    with replacing(archive) as stream:
        with tarfile.open(fileobj=stream, mode="w", dereference=True) as tar:
            for member, path in files.items():
                tar.add(path, member)
        stream.write(program.getvalue())
        if stream.tell() > FAT32_LARGEST_FILE:
            raise PackError("the archive is over 4 GB, too much for FAT32: export fewer targets")
    return archive

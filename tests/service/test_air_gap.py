"""Every feature with only loopback, an empty home, a read-only install and no privilege."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.daemon_process import ROOT
from export.synthetic import generate
from tests.support.daemons import namespaces

ISOLATE = """
ip link set lo up
for folder in "$1" "$2"; do mount --bind -o ro "$folder" "$folder"; done
shift 2
exec unshare --map-user=65534 --map-group=65534 "$@"
"""
USE_EVERYTHING = """
[ "$(id -u)" != 0 ]
pagebox serve --bundle "$BUNDLE" &
for format in json md md-cited txt csv hocr pdf html; do
    pagebox send scans --out sent --format $format --fields receipt
done
pagebox parse sent/receipt.png.pdf --bundle "$BUNDLE" --format md
pagebox parse scans/receipt.png --bundle "$BUNDLE" --engine unified
pagebox keys create kiosk
pagebox status --prometheus
pagebox selftest --via daemon --support support.json
kill $!
wait $!
"""


@pytest.mark.release
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_everything_works_and_nothing_reaches_out(bundle_folder, tmp_path):
    home, trace = tmp_path / "home", tmp_path / "trace"
    for folder in (home, tmp_path / "scans"):
        folder.mkdir()
    Image.fromarray(generate("receipt").pixels).save(tmp_path / "scans/receipt.png")
    isolate = [
        *namespaces("--net", "--pid", "--fork", "--mount-proc"),
        "sh",
        "-ec",
        ISOLATE,
        "sh",
        ROOT,
        sys.prefix,
    ]
    watch = ["strace", "-f", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg", "-o", trace]
    path = f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin"
    result = subprocess.run(
        [*isolate, *watch, "sh", "-ec", USE_EVERYTHING],
        cwd=tmp_path,
        env={"PATH": path, "HOME": str(home), "BUNDLE": str(bundle_folder.resolve())},
        stdout=subprocess.DEVNULL,
        stderr=(log := tmp_path / "log").open("w"),
        timeout=1200,
    )
    assert result.returncode == 0, log.read_text()
    assert set(re.findall(r"sin6?_port=htons\((\d+)\)", trace.read_text())) == {"7243"}
    made = {str(path.relative_to(home)) for path in home.glob("*/*")}
    assert made == {".cache/pagebox", ".local/state"}

"""Every feature with only loopback, an empty home, a read-only install and no privilege."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from export.synthetic import generate
from export.synthetic.pages.form import form
from tests.support.daemon_process import ROOT, write_configuration
from tests.support.daemons import keep_ray_at_home, namespaces, write_torn_slip
from tests.support.faults.random_kills import slip

ISOLATE = """
ip link set lo up
mkdir -p /tmp/ray && mount -t tmpfs none /tmp/ray
for folder in "$1" "$2"; do mount --bind -o ro "$folder" "$folder"; done
shift 2
exec unshare --map-user=65534 --map-group=65534 "$@"
"""
USE_EVERYTHING = """
[ "$(id -u)" != 0 ]
pagebox keys create kiosk
pagebox serve --bind tcp://127.0.0.1:7243 --bind tcp://0.0.0.0:7244 & daemon=$!
for format in json md md-cited txt csv hocr chunks pdf html; do
    pagebox send scans --out sent --format $format --fields receipt --locale en_GB
done
pagebox parse sent/receipt.png.pdf --format md
pagebox parse slip.png --engine unified
pagebox templates add claim blank.png
pagebox send filled.png --connect tcp://127.0.0.1:7244 --key kiosk.key | grep '"template":"claim"'
pagebox review --no-browser --port 7245 > address & site=$!
python -c "$KIOSK"
mkdir inbox && cp slip.png inbox
pagebox watch inbox --out watched & watcher=$!
pagebox gateway --listen 127.0.0.1:7246 & gateway=$!
curl --fail --retry 60 --retry-delay 1 --retry-connrefused -F file=@slip.png \\
    'http://127.0.0.1:7246/v1/parse?format=html' | grep 4711
until [ -e inbox/done/slip.png ]; do sleep 0.2; done
grep 4711 watched/slip.png.json
pagebox status --prometheus
pagebox selftest --sheet sheet.pdf
pagebox selftest --via daemon --scan sheet.pdf --support support.json
kill $site $watcher $gateway $daemon
wait $daemon

XDG_CACHE_HOME="$HOME/.cache" HOME="$PWD" ray start --head --disable-usage-stats \\
    --include-dashboard false --num-cpus 2 --object-store-memory 100000000
pagebox parse scans --out shared-out --ray 127.0.0.1:6379
"""
KIOSK = """
import asyncio, json, pathlib, time, urllib.request
from appliance.client import AsyncClient, Client

stack = Client().open_stack()
stack.append("slip.png")
stack.append("torn.pgm")
assert 1 in stack.result().flagged_pages
while not (site := pathlib.Path("address").read_text().strip()):
    time.sleep(0.1)

def ask(op, **keys):
    request = json.dumps({"v": 1, "op": op, **keys}).encode()
    return json.load(urllib.request.urlopen(site + "box", request))

assert b"Pagebox review" in urllib.request.urlopen(site).read()
ticket = ask("held")["held"][-1]["ticket"]
assert ask("view", ticket=ticket)["view"]["picture"]
assert ask("approve", ticket=ticket)["event"] == "ok"
assert asyncio.run(AsyncClient().corrections(stack.job_id)).pages
"""


def write_inputs(folder):
    (folder / "scans").mkdir()
    Image.fromarray(generate("receipt").pixels).save(folder / "scans/receipt.png")
    for name, filling in (("blank.png", None), ("filled.png", 1)):
        Image.fromarray(form(0, "en", filling=filling).pixels).save(folder / name)
    slip("Delivery note 4711").save(folder / "slip.png")
    write_torn_slip(folder / "torn.pgm")


@pytest.mark.release
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_everything_works_and_nothing_reaches_out(bundle_folder, tmp_path):
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    write_inputs(tmp_path)
    settings = {"paths": {"bundle": bundle_folder.resolve()}, "review": {"enabled": True}}
    isolate = [
        *namespaces("--net", "--pid", "--fork", "--kill-child", "--mount-proc"),
        "sh",
        "-ec",
        ISOLATE,
        "sh",
        ROOT,
        sys.prefix,
    ]
    # The tracer is a grandchild, so that the script's end is that of the namespace, and of Ray.
    watch = [
        "strace",
        "-D",
        "-f",
        "--seccomp-bpf",
        "-e",
        "connect,sendto,sendmsg,sendmmsg",
        "-o",
        trace,
    ]
    path = f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin"
    result = subprocess.run(
        [*isolate, *watch, "sh", "-ec", USE_EVERYTHING],
        cwd=tmp_path,
        env=keep_ray_at_home(tmp_path)
        | {"PATH": path, "HOME": str(home), "KIOSK": KIOSK}
        | {"PAGEBOX_CONFIG": str(write_configuration(tmp_path / "pagebox.toml", settings))},
        stdout=subprocess.DEVNULL,
        stderr=(log := tmp_path / "log").open("w"),
        timeout=1200,
    )
    assert result.returncode == 0, log.read_text()
    reached = re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', trace.read_text())
    assert {"7243", "7244", "7245", "7246", "6379"} <= {port for port, _ in reached}
    assert {address.removeprefix("::ffff:") for _, address in reached} <= {"127.0.0.1", "::1"}
    assert "53" not in dict(reached)
    made = {str(path.relative_to(home)) for path in home.glob("*/*")}
    assert made == {".cache/pagebox", ".local/state"}

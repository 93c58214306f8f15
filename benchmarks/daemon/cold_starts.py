"""Start `pagebox parse` on four small files again and again, and report each start that stalls.

A start has stalled when its processes stop using the CPU, which a slow one on a busy machine does
not. Run it beside other work: the races of a start hardly show on an idle machine.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from PIL import Image, ImageDraw

FILES = 4
QUIET_SECONDS = 30
LEAST_CPU_SECONDS = 0.03  # in that time; timers alone use less


def write_pages(folder: Path) -> list[Path]:
    paths = [folder / f"{number}.png" for number in range(FILES)]
    for number, path in enumerate(paths):
        page = Image.new("L", (240, 96), "white")
        ImageDraw.Draw(page).text((16, 32), f"Total 4{number}.50", "black", font_size=28)
        page.save(path)
    return paths


def cpu_seconds(root: psutil.Process) -> float:
    with contextlib.suppress(psutil.NoSuchProcess):
        return float(sum(sum(p.cpu_times()[:4]) for p in (root, *root.children(recursive=True))))
    return 0.0


def start_once(command: list[str]) -> str:
    """`ok`, `stalled` or `failed`."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as parse:
        root, used = psutil.Process(parse.pid), 0.0
        while True:
            try:
                results, _ = parse.communicate(timeout=QUIET_SECONDS)
            except subprocess.TimeoutExpired:
                before, used = used, cpu_seconds(root)
                if abs(used - before) < LEAST_CPU_SECONDS:
                    os.killpg(parse.pid, signal.SIGKILL)
                    return "stalled"
            else:
                all_read = all(b"Total 4%d.50" % number in results for number in range(FILES))
                return "ok" if all_read and not parse.returncode else "failed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=200)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    arguments = parser.parse_args()
    outcomes = {"ok": 0, "stalled": 0, "failed": 0}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        command = [sys.executable, "-m", "appliance.cli", "parse", "--bundle", arguments.bundle]
        command += write_pages(Path(folder))
        for number in range(1, arguments.starts + 1):
            outcome = start_once(list(map(str, command)))
            outcomes[outcome] += 1
            print(f"start {number}: {outcome}, at load {os.getloadavg()[0]:.1f}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    sys.exit(outcomes["ok"] != arguments.starts)


if __name__ == "__main__":
    main()

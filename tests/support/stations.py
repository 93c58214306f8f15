"""`pagebox review` as a child process, and a clerk's window on it."""

import contextlib
import json
import subprocess

from tests.support.daemon_process import PAGEBOX


@contextlib.contextmanager
def review_site(endpoint, *flags):
    """Gives its address."""
    command = [*PAGEBOX, "review", "--connect", endpoint, "--no-browser", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as site:
        try:
            yield site.stdout.readline().strip()
        finally:
            site.terminate()


def wait_for_doubt(window, label, value=None):
    """Until the editor shows it, and has for long enough that the station takes a key."""
    window.see(label, ".editor h2")
    if value is not None:
        window.wait(f"$('#value')?.value === {json.dumps(value)}")
    window.wait("station.sitting?.hasBeenSeen && !awaitsBox()")

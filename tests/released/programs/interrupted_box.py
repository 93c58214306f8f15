"""Released code only: runs a box in FOLDER, and kills it in the middle of its work."""

import sys
from itertools import islice
from pathlib import Path

import msgspec
from appliance.review.messages import Edits
from appliance.service.protocol import Approve, ListHeld
from benchmarks.daemon_process import DaemonProcess, free_endpoint

from appliance.client import Box, Client, Options, new_job_id
from tests.released.programs import site_pipeline
from tests.support.daemons import pagebox

folder = Path(sys.argv[1])
settings = {
    "worker": {"pipeline": site_pipeline.NAME},
    "review": {"enabled": True},
    "server": {"keys_on_loopback": True},
}
daemon = DaemonProcess(folder, settings, free_endpoint())
for command in (
    ("create", "kiosk", "--out", folder / "kiosk.key"),
    ("create", "clerk", "--out", folder / "clerk.key", "--reviewer"),
    ("create", "stolen", "--out", folder / "stolen.key"),
    ("revoke", "stolen"),
):
    pagebox("keys", *command, "--state", daemon.state).check_returncode()
client = Client(Box(daemon.endpoint, folder / "kiosk.key"), patience=60)
jobs = {}


def send(name, pages, events, **options):
    """Take some of a job's events, and acknowledge none."""
    job_id = new_job_id()
    stream = client.events("\n".join(pages).encode(), Options(**options), job_id=job_id)
    jobs[name] = {"id": job_id, "events": list(islice(stream, events))}
    return stream


with daemon:
    wait = f"wait {folder / 'restarted'}"
    # The streams are kept open, since closing one that has ended would acknowledge it.
    streams = [send("unacknowledged", ["Order 17", "fail", "last"], 5, fields="title")]
    job_id = new_job_id()
    document = client.parse(b"flag 1O0\nflag 2O0\nclean", Options(fields="title"), job_id=job_id)
    first = client.request(ListHeld(1)).held[0]
    client.request(Approve(1, first.ticket, Edits(blocks={0: "100"}, fields={"title": "100"})))
    jobs["reviewed"] = {"id": job_id, "document": document}
    stack = client.open_stack()
    stack.append(b"sheet 1")
    jobs["stack"] = {"id": stack.job_id, "sheets": stack.sheets}
    streams.append(send("cancelled", ["kept", wait], 2))
    client.cancel(jobs["cancelled"]["id"])
    streams.append(send("unfinished", ["flag first", wait, "third"], 2, fields="title"))
    streams.append(send("locked", ["locked", wait], 1, password="secret"))
    held = client.request(ListHeld(1)).held

keys = pagebox("keys", "list", "--state", daemon.state).stdout
print(
    msgspec.json.encode({"settings": settings, "jobs": jobs, "held": held, "keys": keys}).decode()
)

"""Run by test_ray.py in namespaces of its own: a folder on two Ray nodes, one of which dies."""

import subprocess
import sys
from pathlib import Path

from ray.cluster_utils import Cluster

from tests.support.daemon_process import PAGEBOX
from tests.support.daemons import until

SMALL = {"object_store_memory": 100 << 20}

folder = Path(sys.argv[1])
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
cluster = Cluster(
    initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False, **SMALL}
)
doomed = cluster.add_node(num_cpus=1, **SMALL)
flags = ["--out", folder / "out", "--config", folder / "pagebox.toml", "--ray", cluster.address]
with subprocess.Popen([*PAGEBOX, "parse", folder / "scans", *flags]) as parse:
    until(lambda: len(list(folder.glob("gate.*"))) == 2 or parse.poll() is not None)
    cluster.remove_node(doomed, allow_graceful=False)
    (folder / "gate").touch()
sys.exit(parse.returncode)

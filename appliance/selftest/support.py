"""One file that tells a supplier about the box, and nothing about what it has read."""

import platform
import shutil
import subprocess
from importlib.metadata import distributions
from pathlib import Path

import msgspec

from appliance.batch.output import replacing
from appliance.configuration import Configuration
from appliance.protocol.status import Status
from appliance.selftest.findings import Report

LOG_COMMAND = ("journalctl", "--unit=pagebox", "--lines=500", "--output=short-iso", "--quiet")


def write_support_file(
    path: Path, report: Report, configuration: Configuration, status: Status | None
) -> None:
    options = msgspec.structs.replace(configuration.options, password=None)
    log = (
        subprocess.run(LOG_COMMAND, capture_output=True).stdout
        if shutil.which("journalctl")
        else b""
    )
    facts = {
        "version": 1,
        "selftest": report,
        "status": status,
        "configuration": msgspec.structs.replace(configuration, options=options),
        "system": f"{platform.platform()}, Python {platform.python_version()}",
        "packages": sorted(f"{package.name} {package.version}" for package in distributions()),
        "log": log.decode(errors="replace").splitlines(),
    }
    with replacing(path) as stream:
        stream.write(msgspec.json.format(msgspec.json.encode(facts)))

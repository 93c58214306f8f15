"""Programs that were written from the released manual, with its client and with today's."""

import pkgutil
import re

import pytest

from tests.released.programs import site_pipeline
from tests.support.daemon_process import DaemonProcess
from tests.support.subsets import losses

# What the manual names outside its programs.
NAMES = (
    "appliance.service.tasks:Pipeline",
    "appliance.service.bundle_pipeline:BundlePipeline",
    "export.models:FAMILIES",
    "export.models.family:ModelSource",
    "export.synthetic:degrade_pixels",
)


@pytest.fixture(scope="module")
def box(released, tmp_path_factory):
    settings = {
        "worker": {"pipeline": site_pipeline.NAME},
        "review": {"enabled": True},
        "server": {"keys_on_loopback": True},
    }
    box = DaemonProcess(folder := tmp_path_factory.mktemp("box"), settings)
    released.pagebox("keys", "create", "kiosk", "--out", folder / "kiosk.key", "--state", box.state)
    with box:
        yield box


@pytest.mark.parametrize("client", ["released", "current"])
def test_every_call_of_the_client_does_what_the_manual_said(client, box, request):
    request.getfixturevalue(client).run("kiosk", box.endpoint, box.state.parent)


def test_the_released_status_command_understands_the_daemon(released, box):
    where = ("--connect", box.endpoint, "--key", box.state.parent / "kiosk.key")
    assert "no device" in released.pagebox("status", *where)


def test_no_error_call_command_or_flag_is_gone(released, current):
    assert losses(released.run("surface"), current.run("surface")) == []


def test_every_import_and_name_in_the_manual_is_where_it_was(released):
    manual = "".join(path.read_text() for path in released.root.glob("docs/*.md"))
    imports = re.findall(r"^from ((?:appliance|export)\S*) import (.*)", manual, re.M)
    shown = [f"{module}:{name}" for module, names in imports for name in names.split(", ")]
    assert len(shown) > 10
    for name in (*shown, *NAMES):
        pkgutil.resolve_name(name)

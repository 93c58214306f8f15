import contextlib
import shutil
import subprocess

import pytest

from tests.support import browsers

AXE = "axe-core@4.14.1"


@pytest.fixture(scope="module", params=list(browsers.PROGRAMS))
def browser(request):
    if not shutil.which(program := browsers.PROGRAMS[request.param]):
        pytest.skip(f"needs {program}")
    with getattr(browsers, f"start_{request.param}")() as open_window:
        yield open_window


@pytest.fixture
def open_window(browser):
    with contextlib.ExitStack() as stack:

        def opened(url):
            window = stack.enter_context(contextlib.closing(browser()))
            window.open(url)
            return window

        yield opened


@pytest.fixture(scope="session")
def find_faults(tmp_path_factory):
    """What axe-core holds to be serious or critical in a window."""
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    folder = tmp_path_factory.mktemp("axe")
    install = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--prefix", folder]
    subprocess.run([*install, AXE], check=True, capture_output=True)
    source = (folder / "node_modules/axe-core/axe.min.js").read_text()

    def find(window):
        if not window.run("Boolean(window.axe)"):
            window.run(f"void function () {{ {source}\n }}.call(window)")
        return [
            (fault["id"], node["html"][:200], node["failureSummary"])
            for fault in window.run("axe.run().then((found) => found.violations)")
            for node in fault["nodes"]
            if node["impact"] in ("serious", "critical")
        ]

    return find

"""What a newcomer does: install outside the checkout, or run the demo in a fresh clone."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.release

ROOT = Path(__file__).parent.parent
LINE_MODELS = [f"--model={role}={ROOT}/build/test-models/{role}" for role in ("detector", "reader")]


def run(*command, folder):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def install(requirement, folder):
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    run(
        "venv/bin/pip",
        "install",
        "--quiet",
        "-c",
        ROOT / "constraints.txt",
        requirement,
        folder=folder,
    )
    return run("venv/bin/pip", "freeze", folder=folder).lower()


def total_of_a_parsed_invoice(bundle, folder):
    run(sys.executable, "-m", "export.synthetic", folder / "invoice.png", folder=ROOT)
    command = "venv/bin/pagebox", "parse", "invoice.png", "--bundle", bundle, "--fields", "invoice"
    return json.loads(run(*command, folder=folder))["fields"]["total"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, folder=ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_exports_a_bundle_and_parses_a_page(wheel, tmp_path, origin):
    url = wheel.as_uri() if origin == "wheel" else f"git+file://localhost{ROOT}"
    install(f"pagebox[export] @ {url}", tmp_path)
    run("venv/bin/pagebox-export", "--target=ov", *LINE_MODELS, folder=tmp_path)
    assert total_of_a_parsed_invoice("build/bundle", tmp_path)["status"] == "ok"


def test_the_runtime_needs_no_pytorch(wheel, bundle_folder, tmp_path):
    installed = install(f"pagebox[runtime] @ {wheel.as_uri()}", tmp_path)
    assert not {"torch", "transformers", "nncf"} & {
        line.split("=")[0] for line in installed.split()
    }
    assert total_of_a_parsed_invoice(bundle_folder, tmp_path)["status"] == "ok"


def test_the_base_install_is_the_client_alone(wheel, tmp_path):
    assert "numpy" not in install(wheel, tmp_path)
    run("venv/bin/python", "-c", "from appliance.client import Client", folder=tmp_path)
    assert "send" in run("venv/bin/pagebox", "--help", folder=tmp_path)


def test_the_demo_in_a_fresh_clone(tmp_path):
    run("git", "clone", "--quiet", ROOT, ".", folder=tmp_path)
    printed = run("make", "--silent", "demo", folder=tmp_path)
    assert "invoice.png: invoice, " in printed
    assert Path(printed.split()[-1]).read_text().startswith("<!DOCTYPE html>")

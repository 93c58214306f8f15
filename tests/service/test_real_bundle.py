"""The daemon and `parse` with real models."""

import json
import os
from pathlib import Path

import pytest
from PIL import Image

from appliance.client import Options
from appliance.errors import BadOptionsError, NotADocumentError
from backends.errors import BundleDamagedError, BundleMissingError, BundleTooNewError
from export.synthetic import generate
from export.synthetic.pages.form import form
from tests.support.daemon_process import free_endpoint
from tests.support.daemons import namespaces, pagebox


@pytest.fixture(scope="module")
def receipts():
    return [Image.fromarray(generate("receipt", seed).pixels) for seed in range(2)]


def test_parse_and_the_daemon_give_the_same_document(
    real_daemon, bundle_folder, cache_home, receipts, tmp_path
):
    receipts[0].save(scan := tmp_path / "receipt.png")
    sent = pagebox("send", scan, "--fields", "receipt", "--connect", real_daemon.endpoint)
    parsed = pagebox(
        "parse", scan, "--fields", "receipt", "--bundle", bundle_folder, XDG_CACHE_HOME=cache_home
    )
    assert sent.stdout == parsed.stdout
    assert (
        json.loads(sent.stdout)["fields"]["total"]["value"]
        == generate("receipt", 0).fields["total"]
    )


def test_a_stack_fed_sheet_by_sheet_is_split(real_daemon, receipts, tmp_path):
    stack = real_daemon.client.open_stack(Options(split=True))
    for number, sheet in enumerate([*receipts, Image.new("RGB", (600, 800), "white")]):
        sheet.save(scan := tmp_path / f"{number}.png")
        stack.append(scan)
    documents = stack.result().documents
    assert [(one.pages, one.kind) for one in documents] == [([0], "receipt"), ([1, 2], "receipt")]
    totals = [generate("receipt", seed).fields["total"] for seed in range(2)]
    assert [one.fields["total"].value for one in documents] == totals


def test_status_says_where_the_time_of_a_page_went(real_daemon, receipts, tmp_path):
    receipts[0].save(scan := tmp_path / "receipt.png")
    real_daemon.client.parse(scan)
    assert {"decode", "detect", "read", "other"} <= set(real_daemon.client.status().stage_seconds)


@pytest.mark.release
def test_a_cache_that_is_cut_short_or_full_costs_only_time(bundle_folder, receipts, tmp_path):
    receipts[0].save(scan := tmp_path / "receipt.png")
    (cache := tmp_path / "cache").mkdir()

    def parse(*prefix):
        result = pagebox(
            "parse", scan, "--bundle", bundle_folder, prefix=prefix, XDG_CACHE_HOME=cache
        )
        return result.returncode, result.stderr, result.stdout

    sound = parse()
    assert sound[:2] == (0, "")
    for path in filter(Path.is_file, cache.rglob("*")):
        path.chmod(0o600)
        os.truncate(path, path.stat().st_size // 2)
    assert parse() == sound
    mount = f'mount -t tmpfs -o size=1m none {cache} && exec "$@"'
    assert parse(*namespaces("--mount"), "sh", "-c", mount, "sh") == sound


def test_a_stack_equals_the_same_pages_in_one_tiff(real_daemon, receipts, tmp_path):
    stack = real_daemon.client.open_stack()
    for receipt in receipts:
        receipt.save(tmp_path / "sheet.tif")
        stack.append(tmp_path / "sheet.tif")
    receipts[0].save(tmp_path / "all.tif", save_all=True, append_images=receipts[1:])
    assert stack.result() == real_daemon.client.parse(tmp_path / "all.tif")


def test_a_running_daemon_follows_the_templates_command(real_daemon, cache_home, tmp_path):
    for name, filling in (("blank.png", None), ("filled.png", 1)):
        Image.fromarray(form(0, "en", filling=filling).pixels).save(tmp_path / name)
    site = ("--config", real_daemon.configuration, "--state", real_daemon.state)
    added = pagebox(
        "templates", "add", "claim", tmp_path / "blank.png", *site, XDG_CACHE_HOME=cache_home
    )
    assert added.returncode == 0, added.stderr
    assert real_daemon.client.parse(tmp_path / "filled.png").pages[0].template == "claim"
    assert pagebox("templates", "list", *site).stdout == "claim\n"
    assert pagebox("templates", "remove", "claim", *site).returncode == 0
    assert real_daemon.client.parse(tmp_path / "filled.png").pages[0].template is None


def test_bad_files_and_options_are_refused_before_acceptance(real_daemon):
    with pytest.raises(NotADocumentError):
        next(real_daemon.client.events(b"not a scan"))
    with pytest.raises(BadOptionsError, match="invoice"):
        real_daemon.client.open_stack(Options(fields="invoce"))


@pytest.mark.parametrize(
    ("manifest", "error"),
    [(None, BundleMissingError), ("{", BundleDamagedError), ('{"format": 99}', BundleTooNewError)],
)
def test_a_bad_bundle_is_one_line_and_its_own_status(tmp_path, manifest, error):
    if manifest:
        (tmp_path / "manifest.json").write_text(manifest)
    serve = ("serve", "--state", tmp_path / "state", "--bind", free_endpoint())
    for command in (("parse", tmp_path / "a.png"), serve):
        result = pagebox(*command, "--bundle", tmp_path)
        assert (result.returncode, result.stderr.count("\n")) == (error.exit_status, 1)

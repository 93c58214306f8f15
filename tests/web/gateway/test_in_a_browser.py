"""The front page, and `fetch` from other sites."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.faults.random_kills import slip

FETCH = """async (url) => {
    const how = { method: "POST", body: "PAGES\\nhello", headers: { "Last-Event-ID": "0" } };
    const response = await fetch(url + "/v1/parse?format=txt", how).catch(() => null);
    return response && [response.headers.get("Pagebox-Verdict"), await response.text()];
}"""


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(60_000)
        yield page


def test_only_a_configured_site_can_fetch(page, http, daemon, start_gateway):
    site = str(http.base_url)  # another gateway, and so another origin
    url = start_gateway(daemon, "--origin", site + "/").url
    page.goto(f"{site}/healthz")
    assert page.evaluate(FETCH, url) == ["accepted", "hello\n\n"]
    page.goto(site.replace("127.0.0.1", "localhost") + "/healthz")
    assert page.evaluate(FETCH, url) is None


def test_a_person_chooses_a_file_and_sees_its_result(page, real_daemon, start_gateway, tmp_path):
    slip("Delivery note 4711").save(tmp_path / "note.png")
    (tmp_path / "<b>.txt").write_text("junk")
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(start_gateway(real_daemon).url)
    page.locator("#photo").set_input_files(tmp_path / "note.png")
    expect(page.frame_locator("#view").locator("body")).to_contain_text("4711", timeout=60_000)
    assert complaints == []
    page.locator("#file").set_input_files(tmp_path / "<b>.txt")
    expect(page.get_by_role("status")).to_contain_text("<b>.txt: ", timeout=60_000)

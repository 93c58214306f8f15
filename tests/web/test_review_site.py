"""The review page, in a real browser."""

import contextlib
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest

from appliance.client import Options, new_job_id
from tests.support.daemon_process import PAGEBOX
from tests.support.daemons import texts
from tests.support.stand_in import document

ON = {"enabled": True}


@contextlib.contextmanager
def review_site(daemon):
    command = [*PAGEBOX, "review", "--connect", daemon.endpoint, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as site:
        try:
            yield site.stdout.readline().strip()
        finally:
            site.kill()


def test_the_site_serves_nothing_without_its_token(start_daemon):
    daemon, direct = (
        start_daemon(review=ON),
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
    )
    daemon.wait_until_ready()
    with review_site(daemon) as url:
        root, request = url.rsplit("/", 2)[0], b'{"v": 1, "op": "held"}'
        assert b'"held":[]' in direct.open(f"{url}box", request).read()
        for address, body in (
            (f"{root}/", None),
            (f"{root}/box", request),
            (f"{root}/x/box", request),
        ):
            with pytest.raises(urllib.error.HTTPError, match="404"):
                direct.open(address, body)


def test_a_person_corrects_and_approves_a_page_in_a_browser(start_daemon):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import expect, sync_playwright

    daemon, job, markup = start_daemon(review=ON), new_job_id(), "flag <img src=x> 合同"
    daemon.client.parse(document(markup, "flag second"), Options(fields="first_page"), job_id=job)
    with review_site(daemon) as url, sync_playwright() as playwright:
        page, requested = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(url)
        expect(page.locator("#count")).to_have_text("2 waiting")
        expect(page.locator("textarea")).to_have_value(markup)
        page.locator("rect").click()
        page.keyboard.press("Control+A")
        page.keyboard.type("corrected")
        page.get_by_label("first page").fill("7")
        page.get_by_text("Approve").click()
        expect(page.locator("textarea")).to_have_value("flag second")
    corrections = daemon.client.corrections(job)
    assert (texts(corrections), corrections.waiting) == (["corrected"], [1])
    assert corrections.fields["first_page"].value == "7"
    assert all(address.startswith((url, "data:")) for address in requested)

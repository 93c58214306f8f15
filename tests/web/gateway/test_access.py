"""Who is let in, and what they see."""

import os
import ssl
import subprocess

import httpx2
import pytest

from appliance.web.gateway.tokens import Tokens
from tests.support.daemons import pagebox
from tests.support.stand_in import document


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    certificate, key = (tmp_path_factory.mktemp("tls") / name for name in ("crt", "key"))
    request = "openssl req -x509 -newkey ed25519 -noenc -subj /CN=box -addext"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    return "--tls-certificate", certificate, "--tls-key", key


def test_beyond_loopback_it_starts_only_with_tls_and_a_token(tls, tmp_path):
    for flags, wanted in (((), "--tls-certificate"), (tls, "pagebox tokens create")):
        result = pagebox("gateway", "--listen", "0.0.0.0:0", "--state", tmp_path, *flags)
        assert (result.returncode, wanted in result.stderr) == (20, True)


def test_a_token_opens_its_own_jobs_until_it_is_revoked(start_daemon, start_gateway, tls):
    daemon = start_daemon()
    daemon.wait_until_ready()
    state = ("--state", daemon.state)
    ann, bo = (
        {"Authorization": "Bearer " + pagebox("tokens", "create", name, *state).stdout.strip()}
        for name in ("ann", "bo")
    )
    url = start_gateway(daemon, *tls, listen="0.0.0.0:0").url.replace("0.0.0.0", "127.0.0.1")
    trust = ssl.create_default_context(cafile=tls[1])
    with httpx2.Client(base_url=url, verify=trust, trust_env=False, timeout=60) as http:
        for stranger in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic YQ=="}):
            refused = http.post("/v1/parse", content=document("a"), headers=stranger)
            assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
        assert [http.get(path).status_code for path in ("/metrics", "/healthz")] == [401, 200]

        assert http.put("/v1/jobs/1", content=document("Ann's"), headers=ann).status_code == 202
        for method, end in (("GET", ""), ("GET", "/events"), ("POST", "/cancel"), ("DELETE", "")):
            assert http.request(method, f"/v1/jobs/1{end}", headers=bo).status_code == 404
        assert http.get("/v1/jobs/1?format=txt", headers=ann).text == "Ann's\n\n"

        pagebox("tokens", "revoke", "ann", *state)
        assert http.get("/v1/jobs/1", headers=ann).status_code == 401
    assert pagebox("tokens", "list", *state).stdout.split()[0] == "bo"
    secret = bo["Authorization"].split()[1]
    assert not any(secret in f"{path}{path.read_text()}" for path in daemon.state.glob("keys/*/*"))


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Host": "other.example", "Origin": "http://other.example"},  # its name points at us
    ],
)
def test_another_site_is_refused(http, headers):
    response = http.post("/v1/parse", content=document("a"), headers=headers)
    assert (response.status_code, response.json()["code"]) == (403, "foreign_origin")
    assert "access-control-allow-origin" not in response.headers


def test_the_gateways_user_can_see_tokens_whatever_the_umask_of_their_maker(tmp_path):
    umask = os.umask(0o077)
    try:
        Tokens(tmp_path / "tokens").create("ann")
    finally:
        os.umask(umask)
    assert all(path.stat().st_mode & 0o004 for path in tmp_path.rglob("*"))

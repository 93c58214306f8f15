"""The station's own server."""

import urllib.error
import urllib.request

import pytest

from tests.support.stations import review_site

ON = {"enabled": True}


def test_the_site_serves_nothing_without_its_token(start_daemon):
    daemon, direct = (
        start_daemon(review=ON),
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
    )
    daemon.wait_until_ready()
    with review_site(daemon.endpoint) as url:
        root, request = url.rsplit("/", 2)[0], b'{"v": 1, "op": "held"}'
        assert b'"held":[]' in direct.open(f"{url}box", request).read()
        for address, body in (
            (f"{root}/", None),
            (f"{root}/box", request),
            (f"{root}/x/box", request),
        ):
            with pytest.raises(urllib.error.HTTPError, match="404"):
                direct.open(address, body)

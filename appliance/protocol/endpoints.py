"""The addresses at which a daemon listens."""

import ipaddress
import re

from appliance.service.errors import ConfigurationError

DEFAULT_ENDPOINT = "tcp://127.0.0.1:7243"
LAST_PORT = 65535  # ZeroMQ would take a higher one, and wrap it round


def check_endpoint(endpoint: str) -> None:
    found = re.fullmatch(r"ipc://.+|tcp://[^\s,/]+:([0-9]{1,5})", endpoint)
    if not found or not 0 < int(found[1] or LAST_PORT) <= LAST_PORT:
        raise ConfigurationError(
            f"{endpoint!r} is not an endpoint such as {DEFAULT_ENDPOINT} "
            f"(with a port up to {LAST_PORT}) or ipc:///run/pagebox/socket"
        )


def is_local(endpoint: str) -> bool:
    """Whether only this machine can connect.

    Host and interface names count as remote, since they could mean any address.
    """
    if endpoint.startswith("ipc://"):
        return True
    host = endpoint.removeprefix("tcp://").rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False

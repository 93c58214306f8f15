"""Opens the gateway's port. Beyond loopback it refuses to start without TLS and a token."""

import logging
import re
import resource
import socket
import ssl
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from appliance.client import Box
from appliance.configuration import MEGABYTE, Configuration
from appliance.errors import BadOptionsError
from appliance.protocol.endpoints import LAST_PORT
from appliance.service.errors import AlreadyRunningError, ConfigurationError
from appliance.web.gateway.access import AccessPolicy, is_loopback
from appliance.web.gateway.app import Gateway
from appliance.web.gateway.tokens import Tokens
from appliance.web.gateway.uploads import Uploads

log = logging.getLogger(__name__)

STOP_SECONDS = 5  # for the calls under way; jobs go on in the box


def serve(
    listen: str,
    tls: tuple[Path | None, Path | None],
    origins: Sequence[str],
    boxes: Sequence[Box],
    patience: float,
    configuration: Configuration,
) -> None:
    host, port = _split_address(listen)
    certificate, key = tls
    needed = not is_loopback(host) or configuration.server.keys_on_loopback
    policy = AccessPolicy(
        Tokens(configuration.tokens_folder), needed, tuple(map(_normalise_origin, origins))
    )
    if not certificate and (key or not is_loopback(host)):
        raise ConfigurationError(f"to listen on {listen}, give --tls-certificate and --tls-key")
    if needed and not policy.tokens.holders():
        raise ConfigurationError(
            f"callers at {listen} need tokens: run `pagebox tokens create NAME`"
        )
    queue = configuration.queue
    limits = (queue.max_file_mb, queue.max_queue_mb, queue.reserve_disk_mb)
    uploads = Uploads(*(int(megabytes * MEGABYTE) for megabytes in limits))
    settings = uvicorn.Config(
        Gateway(boxes, patience, policy, uploads).app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        loop="asyncio",
        http="httptools",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        access_log=False,  # an address holds a job's id, and maybe a password
        log_level="warning",
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    try:
        settings.load()
    except (ssl.SSLError, OSError) as error:
        raise ConfigurationError(f"cannot use {certificate} and {key} for TLS: {error}") from error
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with _bind(host, port) as listener:
        address = f"{listen.rpartition(':')[0]}:{listener.getsockname()[1]}"
        log.info("the gateway listens at %s://%s", "https" if certificate else "http", address)
        uvicorn.Server(settings).run([listener])


def _split_address(listen: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[(.+)\]|([^:/]+)):([0-9]{1,5})", listen)
    if not found or int(found[3]) > LAST_PORT:
        raise BadOptionsError(f"--listen takes HOST:PORT, as in 127.0.0.1:7280, not {listen!r}")
    return found[1] or found[2], int(found[3])


def _normalise_origin(given: str) -> str:
    """As a browser writes it."""
    origin = re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", given.lower().rstrip("/"))
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*?#\s]+", origin):
        raise BadOptionsError(
            f"--origin takes one site, as in https://kiosk.example, not {given!r}"
        )
    return origin


def _bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise AlreadyRunningError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener

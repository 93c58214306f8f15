"""Tells systemd how the daemon is doing."""

import os
import socket

WATCHDOG_MARGIN = 4  # pings in each watchdog period


def notify(**state: object) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        message = "\n".join(f"{key}={value}" for key, value in state.items())
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)


def ping_seconds(longest: float) -> float:
    period = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
    return min(longest, period / WATCHDOG_MARGIN) if period else longest

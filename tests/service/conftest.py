from tests.support.daemons import connect, daemon, start_daemon  # noqa: F401

"""Run a workstation's command, so that a failure is one line and its own exit status."""

import sys
from collections.abc import Callable

from backends.errors import PageboxError
from export import progress


def run_command(name: str, app: Callable[[], object]) -> None:
    try:
        app()
    except (PageboxError, OSError) as error:
        progress.say(f"{name}: {error}")
        sys.exit(error.exit_status if isinstance(error, PageboxError) else 1)

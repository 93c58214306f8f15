"""What the exporter is doing, on standard error."""

import contextlib
import io
import time
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


@contextlib.contextmanager
def step(title: str) -> Iterator[None]:
    """Show a spinner, then the time taken. The libraries' own tables and bars are dropped."""
    started = time.monotonic()
    with console.status(Text(title)), contextlib.redirect_stdout(io.StringIO()):
        yield
    say(f"{time.monotonic() - started:5.0f} s  {title}")

"""A guard for code that makes OpenVINO cores.

Each core's CPU plugin gives the thread a stack for signal handlers, and puts back the one before
it when it is freed. Unless cores are freed in reverse order, what is put back has been unmapped,
and the next signal that Python handles kills the process with no message.
"""

import contextlib
import ctypes
from collections.abc import Iterator

_sigaltstack = ctypes.CDLL(None).sigaltstack
_StackRecord = ctypes.c_size_t * 3  # C's stack_t


@contextlib.contextmanager
def keep_signal_stack() -> Iterator[None]:
    """A plugin whose stack is no longer in use puts nothing back."""
    before = _StackRecord()
    _sigaltstack(None, before)
    try:
        yield
    finally:
        _sigaltstack(before, None)

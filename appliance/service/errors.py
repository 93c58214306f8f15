"""What can go wrong between a client and a box, and the way errors cross the wire."""

import sys
import traceback

import appliance.errors  # noqa: F401  (its classes must exist for `error_from_code`)
from backends.errors import PageboxError

ABOUT_CODE_ONLY = (AttributeError, ImportError, NameError)


class ConfigurationError(PageboxError):
    code = "bad_configuration"
    exit_status = 20


class AlreadyRunningError(PageboxError):
    code = "already_running"
    exit_status = 21


class UnreachableError(PageboxError):
    code = "unreachable"
    exit_status = 22
    retry = True


class AccessDeniedError(PageboxError):
    code = "access_denied"
    exit_status = 23


class BadRequestError(PageboxError):
    code = "bad_request"
    exit_status = 24


class BusyError(PageboxError):
    code = "busy"
    exit_status = 25
    retry = True

    def __init__(self, message: str, retry_after: float = 1.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class DiskFullError(PageboxError):
    code = "disk_full"
    exit_status = 26
    retry = True


class UnknownJobError(PageboxError):
    code = "unknown_job"
    exit_status = 27


class ExpiredError(PageboxError):
    code = "expired"
    exit_status = 28


class ConflictError(PageboxError):
    code = "conflict"
    exit_status = 29


class GapError(PageboxError):
    code = "gap"
    exit_status = 30


class JobCancelledError(PageboxError):
    code = "cancelled"
    exit_status = 31


class DeadlineError(PageboxError):
    code = "deadline_exceeded"
    exit_status = 32


class WorkerCrashError(PageboxError):
    code = "worker_crashed"
    exit_status = 33


class WorkerHangError(PageboxError):
    code = "timed_out"
    exit_status = 34


class InternalError(PageboxError):
    code = "internal"
    exit_status = 35


class PagesFailedError(PageboxError):
    code = "pages_failed"
    exit_status = 36


class MissingExtraError(PageboxError):
    code = "missing_extra"
    exit_status = 37


class OutputError(PageboxError):
    code = "cannot_write"
    exit_status = 38


class SelfTestFailedError(PageboxError):
    code = "selftest_failed"
    exit_status = 39


class PackError(PageboxError):
    code = "cannot_pack"
    exit_status = 40


class DamagedResultError(PageboxError):
    code = "damaged_result"
    exit_status = 41

    def __init__(self, message: str = "") -> None:
        super().__init__(message or "the job was damaged on the box's disk: send it again")


def error_from_code(code: str, message: str) -> PageboxError:
    """Rebuild an error that was raised in another process."""
    kinds = [PageboxError]
    for kind in kinds:
        if kind.code == code:
            return kind(message)
        kinds += kind.__subclasses__()
    error = PageboxError(message)
    error.code = code
    return error


def reportable(error: Exception, quotable: bool = False) -> PageboxError:
    """The error as a client may see it.

    An unforeseen error is logged, but not its own words, which may quote a document.
    """
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, PageboxError):
        return error
    cause = repr(error) if quotable or isinstance(error, ABOUT_CODE_ONLY) else type(error).__name__
    print(*traceback.format_tb(error.__traceback__), cause, sep="", file=sys.stderr)
    return InternalError(f"Pagebox itself failed with {cause}")

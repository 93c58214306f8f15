"""What can be wrong with a file or with the options it came with."""

from backends.errors import PageboxError

__all__ = [
    "BadOptionsError",
    "DamagedFileError",
    "NotADocumentError",
    "PageboxError",
    "PasswordError",
    "TooLargeError",
    "UnreadableFileError",
]


class BadOptionsError(PageboxError):
    code = "bad_options"
    exit_status = 2


class NotADocumentError(PageboxError):
    code = "not_a_document"
    exit_status = 3


class DamagedFileError(PageboxError):
    code = "damaged_file"
    exit_status = 4


class PasswordError(PageboxError):
    code = "password_needed"
    exit_status = 5


class TooLargeError(PageboxError):
    code = "too_large"
    exit_status = 6


class UnreadableFileError(PageboxError):
    code = "unreadable_file"
    exit_status = 7

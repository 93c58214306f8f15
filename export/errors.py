"""Why an export stops. The bundle that was in place is left as it was."""

from backends.errors import PageboxError


class BadArgumentsError(PageboxError):
    code = "bad_options"
    exit_status = 2


class CheckpointError(PageboxError):
    code = "bad_checkpoint"
    exit_status = 20


class NotDownloadedError(CheckpointError):
    code = "not_downloaded"


class RefusedError(PageboxError):
    """The gate found a model too inaccurate to ship."""

    code = "refused"
    exit_status = 21


class WouldReplaceError(PageboxError):
    """The output folder holds something that the new bundle would lose."""

    code = "would_replace"
    exit_status = 22

"""The root of all errors that a user should see as one line, and those of bundles and runtimes."""


class PageboxError(Exception):
    """A failure with a cause that the user can act on."""

    code = "failed"  # its name on the wire and in a page's `error`
    exit_status = 1
    retry = False  # whether the same request may succeed later


class ProcessSpoiltError(PageboxError):
    """Nothing more from this process can be trusted. A new one starts afresh, and gets the page."""


class BundleMissingError(PageboxError):
    code = "bundle_missing"
    exit_status = 10


class BundleDamagedError(PageboxError):
    code = "bundle_damaged"
    exit_status = 11


class BundleChangedError(BundleDamagedError, ProcessSpoiltError):
    """A loaded model follows its file."""


class BundleTooNewError(PageboxError):
    code = "bundle_too_new"
    exit_status = 12


class NoBackendError(PageboxError):
    code = "no_backend"
    exit_status = 13


class GpuError(PageboxError):
    code = "gpu_failed"
    exit_status = 14


class GpuLostError(GpuError, ProcessSpoiltError):
    """After a fault, CUDA refuses every later call of the process."""

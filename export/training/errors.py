"""Why a training does not start, or stops. What it had saved is kept."""

from backends.errors import PageboxError


class RecipeError(PageboxError):
    code = "bad_recipe"
    exit_status = 23


class LabelError(PageboxError):
    code = "bad_labels"
    exit_status = 24


class DivergedError(PageboxError):
    code = "diverged"
    exit_status = 25


class StoppedError(PageboxError):
    """A signal ended the training, which can be resumed."""

    code = "stopped"
    exit_status = 26

"""Text as it is compared: two readings may differ in case, spaces and marks, and still agree."""

import re

_MARKS = re.compile(r"[\W_]")


def strip_marks(text: str) -> str:
    """Its letters and digits alone, in one case."""
    return _MARKS.sub("", text.casefold())

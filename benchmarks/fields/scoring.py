"""When a field counts as right."""

import re
from decimal import Decimal

from appliance.document import Field


def is_right(field: Field, truth: str) -> bool:
    """Exact, but for the trailing zeros of a number and the spaces and stops in a name."""
    if field.value is None:
        return False
    if re.fullmatch(r"-?\d+\.\d+", truth):
        return Decimal(field.value) == Decimal(truth)
    return re.sub("[ .,]", "", field.value) == re.sub("[ .,]", "", truth)

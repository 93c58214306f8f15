"""Evidence from outside the print: a barcode, an embedded invoice, a supplier list or a layout."""

from dataclasses import dataclass

from appliance.fields.passage import Passage


@dataclass(frozen=True)
class Hint:
    """A `value` alone is held against the print, and a `passage` alone points to a place in it.

    With both, whatever is read at that place stands for the value.
    """

    field: str
    reason: str  # as `--explain` shows it
    value: str | None = None
    passage: Passage | None = None
    barcode: Passage | None = None  # that gives the value, which then needs no print
    odds: float = 100.0  # how much likelier it makes a candidate that agrees with it

"""A value as it is written somewhere in a text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    readings: tuple[str, ...]  # more than one if the writing does not decide
    currency: str | None = None
    bare: bool = False  # nothing in its form says that it is of the type sought
    doubt: str | None = None
    checked: bool = False  # it has check digits, and they hold

"""The options of a job: declared once for the command line, the wire and the client."""

from typing import Annotated, Literal

import msgspec

Engine = Literal["fast", "unified"]
Subject = Literal["page", "table", "formula"]
Formulas = Literal["off", "display", "all"]
UniRec = Literal["off", "text", "tables", "all"]
Turn = Literal[0, 90, 180, 270]


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    engine: Engine | None = None  # None: fast if the bundle has a detector and a reader
    subject: Subject = msgspec.field(default="page", name="as")
    formulas: Formulas = "display"
    fields: str | None = None  # the name of a field profile
    split: bool = False  # find the documents in the file, and the fields of each
    locale: str | None = None
    # The share of wrong values that the site accepts among fields that are `ok`.
    error_rate: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.01
    explain: bool = False  # each field says why its value was chosen
    password: str | None = None
    rotation: Turn | None = None  # the clockwise turn that makes pages upright; None: detect
    unirec: UniRec = "off"  # what a bundle's UniRec reads again: doubtful text, tables or both

    @property
    def wants_fields(self) -> bool:
        return self.split or self.fields is not None

"""The named places of a form: from a file that lists them, or from a fillable PDF's own fields."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from appliance.document import BBox
from appliance.errors import BadOptionsError
from appliance.geometry.boxes import rounded
from appliance.intake.source import Source
from appliance.toml_files import read_toml

ZoneType = Literal["text", "checkbox", "signature"]


class Zone(msgspec.Struct, frozen=True):
    name: str
    type: ZoneType
    bbox: BBox
    option: str | None = None  # of a checkbox that is one of several under the name


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    type: Literal[ZoneType, "choice"] = "text"
    bbox: BBox | None = None
    options: dict[str, BBox] = {}

    def __post_init__(self) -> None:
        if self.type == "choice" and (self.bbox or not self.options):
            raise ValueError("a choice has `options`, each with its box, and no `bbox`")
        if self.type != "choice" and (self.options or not self.bbox):
            raise ValueError('a zone needs a `bbox`, or else type = "choice" and `options`')


class _ZoneFile(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    zones: Annotated[dict[str, _Entry], msgspec.Meta(min_length=1)]


def read_zone_file(path: Path, size: tuple[int, int]) -> list[Zone]:
    """Boxes are in pixels of the blank, which is of that `size`."""
    zones = []
    for name, entry in read_toml(path, _ZoneFile).zones.items():
        if entry.type == "choice":
            zones += [Zone(name, "checkbox", box, option) for option, box in entry.options.items()]
        elif entry.bbox:
            zones.append(Zone(name, entry.type, entry.bbox))
    for zone in zones:
        x0, y0, x1, y1 = zone.bbox
        if not (0 <= x0 < x1 <= size[0] and 0 <= y0 < y1 <= size[1]):
            raise BadOptionsError(
                f"{path}: the box of `{zone.name}` must be [left, top, right, bottom], "
                f"within the blank's {size[0]} by {size[1]} pixels"
            )
    return zones


def read_pdf_zones(path: Path, index: int, size: tuple[int, int]) -> list[Zone]:
    """None, if the file is no PDF or the page has no fields."""
    source = Source.inspect(path)
    if source.kind != "PDF":
        return []
    from appliance.intake.pdf.widgets import list_widgets

    widgets = list_widgets(source, index)
    counts = Counter(widget.name for widget in widgets)
    return [
        Zone(
            name, kind, rounded(np.multiply(shares, size * 2)), state if counts[name] > 1 else None
        )
        for name, kind, state, shares in widgets
    ]

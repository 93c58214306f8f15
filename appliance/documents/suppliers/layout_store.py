"""What has been learnt of suppliers' layouts: a file for each supplier and profile."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from appliance.document import Field, Page
from appliance.errors import BadOptionsError
from backends.atomic_files import write_whole


class ValuePosition(msgspec.Struct):
    label: str  # a digest of the words before a value or above it, which may be anybody's name
    left: float  # this and the next as shares of the width of the page's text
    right: float
    top: float  # in line heights


class LearntPlace(msgspec.Struct):
    """Where a field's value stands."""

    positions: Annotated[list[ValuePosition], msgspec.Meta(min_length=1)]
    corrected: bool  # the box had it wrong
    day_first: bool | None = None


class SupplierLayout(msgspec.Struct):
    """It holds no text of any document but the supplier's name."""

    v: Literal[1]
    profile: str
    supplier: str
    spellings: list[str] = []
    lessons: dict[str, LearntPlace] = {}
    approvals: int = 0


class Approval(msgspec.Struct):
    """A page as it was read, and the document's fields once a person has seen it."""

    profile: str
    locale: str | None
    page: Page
    fields: dict[str, Field]
    corrected: list[str]  # the fields whose value the person changed
    approved: list[str]  # the required ones on this page


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


class LayoutStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[Path, tuple[int, SupplierLayout]] = {}

    def list_all(self) -> list[SupplierLayout]:
        return [layout for _, layout in self._refresh().values()]

    def save(self, layout: SupplierLayout) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = digest_text(f"{layout.profile}\n{layout.supplier}")
        write_whole(self._folder / f"{name}.json", msgspec.json.encode(layout))

    def erase(self, supplier: str | None) -> int:
        """One supplier's layouts, or else all, even those that cannot be read. Gives how many."""
        paths = list(self._folder.glob("*.json"))
        if supplier is not None:
            named = ((path, layout.supplier) for path, (_, layout) in self._refresh().items())
            paths = [path for path, name in named if name.casefold() == supplier.casefold()]
            if not paths:
                raise BadOptionsError(f"nothing has been learnt of {supplier!r}")
        for path in paths:
            path.unlink(missing_ok=True)
        return len(paths)

    def _refresh(self) -> dict[Path, tuple[int, SupplierLayout]]:
        """Only files that have changed are read again."""
        current = {}
        for path in self._folder.glob("*.json"):
            try:
                changed, known = path.stat().st_mtime_ns, self._read.get(path)
                if not known or known[0] != changed:
                    known = changed, msgspec.json.decode(path.read_bytes(), type=SupplierLayout)
                current[path] = known
            except FileNotFoundError:  # it was erased just now
                continue
            except (OSError, msgspec.DecodeError) as error:
                raise BadOptionsError(
                    f"the learnt layout {path} is damaged or too new: remove it ({error})"
                ) from error
        self._read = current
        return current

"""Documents whose fields are known: from labelled folders, and from CORD's lines and boxes."""

import lzma
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox, Block, Line, Page, Word
from appliance.fields.catalogue import find_locale, find_profile
from appliance.fields.profile import NUMERIC, Profile
from appliance.fields.text import DocumentText
from export.training.errors import LabelError
from export.training.scorers.folders import FolderReader, LabelledFile

FOLDS = 5
GENERATED = "generated "  # starts the name of a group of made-up documents
_PARTIES = ["party_a", "party_b"]
_CORD_FIELDS = {
    "total.total_price": "total",
    "sub_total.subtotal_price": "subtotal",
    "sub_total.tax_price": "tax",
    "sub_total.service_price": "service_charge",
    "total.changeprice": "change",
}
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")
_RUPIAH = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,]\d{3})+)(?:[.,]00)?(?![\d.,%])")


@dataclass(frozen=True)
class FieldExample:
    profile: str | Profile
    locale: str | None
    pages: list[Page]
    truth: dict[str, list[str]]  # each field's right values: none if it is absent
    group: str = ""  # such as the shop; one group's documents are never split between folds
    scanned: bool = False  # the real reader read it

    @property
    def fold(self) -> int:
        return crc32(self.group.encode()) % FOLDS

    def accepts(self, name: str) -> list[str]:
        """A field's right values. Either party will do, since their order is a matter of taste."""
        return [
            v for n in (_PARTIES if name in _PARTIES else [name]) for v in self.truth.get(n, ())
        ]

    def read(self) -> tuple[DocumentText, Profile]:
        profile = find_profile(self.profile) if isinstance(self.profile, str) else self.profile
        locale = find_locale(self.locale or profile.locale)
        return DocumentText.read(self.pages, profile, locale), profile


def weigh_groups(groups: Sequence[str]) -> NDArray[np.float64]:
    """A weight for each document, since forty of one shop teach little more than six."""
    sizes = Counter(groups)
    return np.array([sizes[group] ** -0.5 for group in groups])


class _FieldLabels(LabelledFile):
    options: list[str]  # the flags that the file is read with
    fields: dict[str, str | list[str] | None]
    shop: str | None = None


def read_labelled(reader: FolderReader, folder: Path) -> Iterator[FieldExample]:
    for record, pages in reader.read(folder, _FieldLabels):
        flags = dict(zip(record.options, record.options[1:], strict=False))
        if "--fields" not in flags:
            raise LabelError(f"the options of {record.file} in {folder} name no --fields")
        truth = {
            name: [value] if isinstance(value, str) else value or []
            for name, value in record.fields.items()
        }
        rules = find_profile(flags["--fields"]).fields
        for name, values in truth.items():
            if name not in rules:
                raise LabelError(f"{record.file} in {folder}: its profile has no field `{name}`")
            if rules[name].type in NUMERIC and not all(map(_DECIMAL.fullmatch, values)):
                raise LabelError(f"{record.file} in {folder}: write `{name}` as in 12.50")
        group = record.shop or (truth.get("seller") or [record.file])[0]
        yield FieldExample(
            flags["--fields"], flags.get("--locale"), pages, truth, group, scanned=True
        )


class _CordLine(msgspec.Struct):
    text: str
    bbox: BBox
    labels: list[str]


class _CordReceipt(msgspec.Struct):
    size: tuple[int, int]
    lines: list[_CordLine]


def read_cord(path: Path) -> Iterator[FieldExample]:
    """CORD's receipts. Rupiah have no cents, so in every other one 41.800 becomes 41.80."""
    receipts = msgspec.json.Decoder(_CordReceipt).decode_lines(lzma.decompress(path.read_bytes()))
    for number, receipt in enumerate(receipts):
        blocks, truth = [], dict[str, list[str]]()
        for line in receipt.lines:
            text = _RUPIAH.sub(_in_thousands, line.text) if number % 2 else line.text
            blocks.append(_block_of(text, line.bbox))
            for name in filter(None, map(_CORD_FIELDS.get, line.labels)):
                for printed in _RUPIAH.finditer(line.text):
                    whole = re.sub("[.,]", "", printed[1])
                    truth.setdefault(name, []).append(
                        _in_thousands(printed) if number % 2 else whole
                    )
        pages = [Page(0, "ok", *receipt.size, blocks=blocks)]
        yield FieldExample("receipt", None, pages, truth, group=f"cord {number}")


def _in_thousands(printed: re.Match[str]) -> str:
    return f"{int(re.sub('[.,]', '', printed[1])) / 1000:.2f}"


def _block_of(text: str, box: BBox) -> Block:
    left, top, right, bottom = box
    step = (right - left) / max(1, len(text))
    words = [
        Word(
            w[0], (round(left + step * w.start()), top, round(left + step * w.end()), bottom), 0.99
        )
        for w in re.finditer(r"\S+", text)
    ]
    return Block("text", box, text, 0.99, lines=[Line(text, box, 0.99, words)])

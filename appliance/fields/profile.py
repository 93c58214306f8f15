"""What a field profile may say, and the reading of one from its file."""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from appliance.document import Field, FieldType
from appliance.errors import BadOptionsError
from appliance.profile_files import SHIPPED_FOLDER
from appliance.toml_files import Table, convert_table, read_toml

ValueType = Literal[FieldType, "iban", "tax_id", "currency", "choice", "signature"]
Position = Literal["right", "below", "left", "above"]
Label = Annotated[str, msgspec.Meta(pattern=r"[^\W_]")]

NUMERIC = ("amount", "number")
ITEMS = "items."  # in a check, this before a column's name means the sum of that column
LINE_ITEMS = "line_items"  # in `required`, this stands for the key of every item

_REPLACED = ("position", "product", "required")  # lists that an extension does not add to


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to find one field."""

    type: ValueType
    labels: list[Label] = []
    weak_labels: list[Label] = []  # count only where nothing is found by `labels`
    other_labels: list[Label] = []  # of values that look like this field's but are not
    shared_labels: list[Label] = []  # several fields have them, and `occurrence` tells which
    occurrence: Annotated[int, msgspec.Meta(ge=1)] = 1
    position: list[Position] = msgspec.field(default_factory=lambda: ["right", "below"])
    patterns: list[str] = []  # regular expressions with a group called `value`
    barcodes: list[str] = []  # the same, for the text of a barcode
    doubted_by: list[Label] = []  # of amounts beside which a weak label may mean something else
    unlabelled: Literal["top", "anywhere", "cued", "largest", "earliest", "sum"] | None = None
    cues: list[Label] = []  # words near a value that favour it, where no label decides
    other_cues: list[Label] = []  # and those that tell against it
    doubting_cues: list[Label] = []  # words in its clause that put even a labelled value in doubt
    format: str | None = None  # a regular expression that the whole value must match
    zone: str | None = None  # of a template, or a PDF's own field, that holds it
    options: list[Label] = []  # of a choice: the labels of its boxes
    optional: bool = False  # leave it out of the result when it is not found

    @property
    def is_derived(self) -> bool:
        """A currency with nothing to find it by is that of the amounts."""
        return self.type == "currency" and not (
            self.labels or self.weak_labels or self.patterns or self.zone
        )

    def admits(self, value: str) -> bool:
        return not self.format or re.fullmatch(self.format, value) is not None

    def __post_init__(self) -> None:
        labelled = self.labels or self.weak_labels or self.shared_labels
        marked = labelled or self.patterns or self.barcodes or self.zone or self.options
        if self.options and self.type != "choice":
            raise ValueError("`options` is for a choice")
        if not (marked or self.unlabelled or self.type == "currency"):
            raise ValueError(
                "a field needs `labels`, `patterns`, `barcodes`, `zone` or `unlabelled`"
            )
        if self.doubted_by and self.type not in NUMERIC:
            raise ValueError("`doubted_by` is for an amount or a number")
        if self.unlabelled in ("largest", "sum") and self.type not in NUMERIC:
            raise ValueError(f"only an amount or a number can be found as the {self.unlabelled}")
        _compile(self.format or "")
        for pattern in self.patterns + self.barcodes:
            if "value" not in _compile(pattern).groupindex:
                raise ValueError(f"the pattern {pattern} has no group (?P<value>...)")


class Column(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    type: ValueType
    labels: Annotated[list[Label], msgspec.Meta(min_length=1)]
    negative_labels: list[Label] = []  # of a second column for the key, such as money paid out


class Items(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The table of line items."""

    columns: Annotated[dict[str, Column], msgspec.Meta(min_length=2)]
    key: str  # the column that every item fills
    product: tuple[str, str] | None = None  # two columns whose product is the key

    @property
    def description(self) -> str | None:
        return next((n for n, c in self.columns.items() if c.type in ("name", "text")), None)

    def __post_init__(self) -> None:
        for name in (self.key, *(self.product or ())):
            if name not in self.columns:
                raise ValueError(f"there is no column `{name}`")
            if self.product and self.columns[name].type not in NUMERIC:
                raise ValueError(f"`product` needs `{name}` to be an amount or a number")


class SumCheck(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A sum that must come out."""

    sum: Annotated[list[str], msgspec.Meta(min_length=1, max_length=4)]
    equals: str
    may_add: Annotated[list[str], msgspec.Meta(max_length=4)] = []
    may_subtract: Annotated[list[str], msgspec.Meta(max_length=2)] = []

    @property
    def names(self) -> list[str]:
        return [*self.sum, *self.may_add, *self.may_subtract, self.equals]


class Aside(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a document in which some labels may belong to something else."""

    after: list[Label]  # it runs from the first row with one of these to the end of the page
    words: list[Label]  # a label with one of these in it no longer fits closely


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    fields: dict[str, Rule]
    locale: str | None = None  # used when the job gives none
    items: Items | None = None
    checks: list[SumCheck] = []
    asides: list[Aside] = []
    extends: str | None = None  # a shipped profile, to which this one adds
    kind: str | None = None  # the shipped profile whose trained fields this one has
    titles: list[Label] = []  # by which `split` knows a site's document; without any, by labels
    required: list[str] | None = None  # to be `accepted`; None: all that are not optional

    @property
    def required_fields(self) -> list[str]:
        always = [name for name, rule in self.fields.items() if not rule.optional]
        return always if self.required is None else self.required

    def __post_init__(self) -> None:
        for name in self.required_fields:
            if name not in self.fields and not (name == LINE_ITEMS and self.items):
                raise ValueError(f"`required` names `{name}`, which is no field here")
        columns = self.items.columns if self.items else {}
        types = {name: rule.type for name, rule in self.fields.items()}
        types |= {ITEMS + name: column.type for name, column in columns.items()}
        for name in (name for check in self.checks for name in check.names):
            if types.get(name) not in NUMERIC:
                raise ValueError(f"a check names `{name}`, which is no amount or number here")


def blank_field(kind: ValueType) -> Field:
    """A `missing` field of this type.

    Clients decode `type` as a closed set, so the newer types are subtypes of text.
    """
    field = Field(None, "", "missing", reason="it was not found")
    match kind:
        case "iban" | "tax_id" | "currency" | "choice" | "signature":
            field.subtype = kind
        case _:
            field.type = kind
    return field


def read_profile(path: Path) -> Profile:
    table = read_toml(path, Table)
    if "extends" in table:
        shipped = {file.stem: file for file in SHIPPED_FOLDER.glob("*.toml")}
        if (base := shipped.get(str(table["extends"]))) is None:
            raise BadOptionsError(f"{path}: `extends` takes one of {', '.join(sorted(shipped))}")
        table = _extend(read_toml(base, Table), table)
    return convert_table(table, Profile, BadOptionsError, f"{path} is not valid")


def _extend(base: Table, additions: Table) -> Table:
    merged = base | additions
    for key in base.keys() & additions.keys():
        if isinstance(base[key], dict) and isinstance(additions[key], dict):
            merged[key] = _extend(base[key], additions[key])
        elif type(base[key]) is type(additions[key]) is list and key not in _REPLACED:
            merged[key] = base[key] + additions[key]
    return merged


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern} is not a regular expression ({error})") from error

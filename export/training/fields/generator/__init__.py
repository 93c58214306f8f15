"""Made-up business documents as the reader would report them, with the truth of their fields."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from export.training.fields.examples import FOLDS, GENERATED, FieldExample
from export.training.fields.generator.contracts import write_contract
from export.training.fields.generator.forms import write_form
from export.training.fields.generator.invoices import write_invoice
from export.training.fields.generator.receipts import write_receipt
from export.training.fields.generator.vat_invoices import write_vat_invoice

_MIX: list[Callable[[int], FieldExample]] = [
    *[write_invoice] * 7,
    *[write_receipt] * 6,
    *[write_contract] * 4,
    *[write_form] * 2,
    write_vat_invoice,
]


def generate_examples(count: int, seed: int) -> Iterator[FieldExample]:
    for number in range(count):
        example = _MIX[number % len(_MIX)](seed * count + number)
        yield replace(example, group=f"{GENERATED}{number // len(_MIX)}")


def generate_forms(count: int) -> Iterator[FieldExample]:
    """No training sees these, whose seeds are negative."""
    for number in range(1, count + 1):
        yield replace(write_form(-number), group=f"{GENERATED}forms {number % FOLDS}")

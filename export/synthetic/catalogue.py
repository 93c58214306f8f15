"""Every kind of page by name, and the mix of them that calibrates a model."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from random import Random

from export.synthetic.degradation import degrade
from export.synthetic.formulas import formula_crop
from export.synthetic.pages.contract import contract
from export.synthetic.pages.form import form
from export.synthetic.pages.invoice import invoice
from export.synthetic.pages.paper import paper
from export.synthetic.pages.receipt import receipt
from export.synthetic.pages.vat_invoice import vat_invoice
from export.synthetic.pages.vertical import vertical
from export.synthetic.sample import DPI, Category, Kind, Language, Sample
from export.synthetic.tables import table_crop

_MAKERS: dict[Kind, Callable[[int, Language, int], Sample]] = {
    "contract": contract,
    "invoice": invoice,
    "vat_invoice": lambda seed, _, dpi: vat_invoice(seed, dpi),
    "receipt": receipt,
    "form": lambda seed, language, dpi: form(seed, language, dpi, filling=seed),
    "paper": paper,
    "table_page": partial(paper, feature="table"),
    "formula_page": partial(paper, feature="formula"),
    "vertical": lambda seed, _, dpi: vertical(seed, dpi),
    "table": table_crop,
    "formula": formula_crop,
}

# Of odd length, so that each kind comes in both languages as they alternate.
_PAGES: dict[Category, list[Kind]] = {
    "table": ["table_page", "invoice", "table_page", "vat_invoice", "table_page"],
    "formula": ["formula_page"],
    "text": ["contract", "paper", "receipt", "form", "paper", "contract", "paper"],
}
# Three in ten have tables and two have formulas, spread so that a short run has them too.
_ROUND: list[Category] = [
    *("table", "text", "formula", "text", "table"),
    *("text", "text", "formula", "table", "text"),
]
_LANGUAGES: tuple[Language, Language] = ("en", "zh")
_DEGRADED_SHARE = 2 / 3


def generate(kind: Kind, seed: int = 0, language: Language = "en", *, dpi: int = DPI) -> Sample:
    """A clean page. VAT invoices and vertical text are always Chinese."""
    return _MAKERS[kind](seed, language, dpi)


def generate_in(category: Category, seed: int) -> Sample:
    """A clean page; successive seeds go through the category's kinds and both languages."""
    kinds = _PAGES[category]
    return generate(kinds[seed % len(kinds)], seed, _LANGUAGES[seed % 2])


def calibration_mix(count: int, seed: int = 0, *, strength: float = 0.5) -> Iterator[Sample]:
    """Pages in the shares of `_ROUND`, most of them degraded by up to `strength`."""
    random = Random(seed)
    next_seed = {category: random.randrange(2**31) for category in _PAGES}
    for _, category in zip(range(count), cycle(_ROUND)):
        next_seed[category] += 1
        sample = generate_in(category, next_seed[category])
        if random.random() < _DEGRADED_SHARE:
            sample = degrade(sample, strength * random.uniform(0.4, 1), next_seed[category])
        yield sample

"""`pagebox-fit splitting`: deals documents into stacks, and fits the kinds and the cut."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from appliance.document import Page
from appliance.documents.splitting.models import (
    KINDS,
    WEIGHTS,
    JudgedPage,
    SplitModels,
    describe_cut,
)
from appliance.documents.splitting.outline import Features, Outline, draw_outline
from appliance.scoring import Logistic
from export import progress
from export.training.errors import LabelError
from export.training.fields.examples import FieldExample
from export.training.fields.generator.contracts import write_contract
from export.training.fields.generator.invoices import write_invoice
from export.training.fields.generator.receipts import write_receipt
from export.training.fields.generator.vat_invoices import write_vat_invoice
from export.training.scorers import flags
from export.training.scorers.fitting import fit_logistics, save_weights
from export.training.scorers.folders import FolderReader, LabelledFile
from export.training.splitting import mail
from export.training.splitting.sheets import A4, paginate, reissue

_WRITERS: list[tuple[str, Callable[[mail.MailAuthor], list[Page]]]] = [
    *[("invoice", lambda author: _write_whole(write_invoice, author, "total"))] * 4,
    ("invoice", lambda author: write_vat_invoice(author.getrandbits(32)).pages),
    *[("receipt", lambda author: _write_whole(write_receipt, author, "total"))] * 2,
    *[("contract", lambda author: _write_whole(write_contract, author, "party_a"))] * 3,
    *[("letter", mail.write_letter), ("form", mail.write_form)] * 2,
    *[("bank_statement", mail.write_statement)] * 2,
    ("id", mail.write_identity),
    ("other", mail.write_report),
]
_REAL_SHARE = 0.5  # of the weight of a kind that has real documents
_MOST_WEIGHT = 8  # of one real document, so that a kind's few are not learnt by heart
_DEALS = 3  # how often a document is dealt on average; each time then counts for that much less
_IN_A_STACK = 6  # documents
_REISSUED = 0.12  # the share of documents that follow one from the same sender
_ONE_PAPER = 0.6  # the share of stacks whose sheets all have one size, as a feeder gives them
# Made-up pages are tidier than real ones, so no feature is trusted far, and some are hidden.
_L2_STRENGTH, _DROPOUT = 2.0, 0.12
# Where the fit starts, for what is as telling on real pages as on made-up ones.
_PRIORS = {
    "id": {"machine-readable zone": 6.0},
    "cut": {
        "worded first page": 3.0,
        "worded next page": -3.0,
        "worded later page": -1.5,
        "bare next page": -2.0,
        "pages are due": -1.5,
        "the count is full": 1.5,
        "same number": -1.5,
        "other number": 2.0,
        "starts in a sentence": -2.0,
        "starts with a later clause": -1.5,
        "a contract's signatures": -1.5,
        "a card's two sides": -6.0,
        "a zone of its own": 4.0,
        "clearly of another kind": 4.0,
        "any salutation": 1.5,
    },
}


@dataclass(frozen=True)
class _Document:
    kind: str
    outlines: list[Outline]
    reissued: list[Outline]
    real: bool


class _KindLabel(LabelledFile):
    kind: str | None = None
    options: list[str] = []  # noqa: RUF012


def train_splitting(
    out: flags.Out,
    folders: flags.Folders = None,
    cache: flags.Cache = flags.DEFAULT_CACHE,
    bundle: flags.BundleFolder = None,
    leave_out: flags.LeaveOut = None,
    generated: Annotated[int, typer.Option(min=len(_WRITERS), help="Made-up documents.")] = 3600,
    seed: flags.Seed = 0,
) -> None:
    """Train the kinds and the cuts of --split. Each labelled file is one document."""
    random, reader = Random(seed), flags.open_reader(cache, bundle, leave_out)
    read = (one for folder in folders or () for one in read_labelled(reader, folder))
    made = (_generate(seed * generated + number) for number in range(generated))
    sources = ((real, *one) for real, some in ((True, read), (False, made)) for one in some)
    documents = [
        _Document(kind, outlines, _draw_outlines(reissue(pages, random)), real)
        for real, kind, pages in sources
        if (outlines := _draw_outlines(pages))
    ]
    progress.say(f"Wrote {save_weights(out, WEIGHTS, fit_models(documents, random).pack())}")


def fit_models(documents: list[_Document], random: Random) -> SplitModels:
    weights = _weigh(documents)
    # A document's kind is told mostly by its first page.
    pages = [
        (outline.content, document.kind, weight / (1 + 2 * bool(number)))
        for document, weight in zip(documents, weights, strict=True)
        for number, outline in enumerate(document.outlines)
    ]
    kinds = {
        name: _fit(name, [(content, kind == name, w) for content, kind, w in pages], random)
        for name in KINDS
    }
    dealt = random.choices(documents, weights, k=_DEALS * len(documents))
    gaps = list(_list_gaps(dealt, SplitModels(kinds, Logistic({})), random))
    return SplitModels(kinds, _fit("cut", gaps, random))


def _list_gaps(
    dealt: list[_Document], models: SplitModels, random: Random
) -> Iterator[tuple[Features, bool, float]]:
    for start in range(0, len(dealt), _IN_A_STACK):
        one_paper = random.random() < _ONE_PAPER
        sheets: list[tuple[JudgedPage, bool]] = []
        for document in dealt[start : start + _IN_A_STACK]:
            again = document.reissued if random.random() < _REISSUED else []
            for outlines in (document.outlines, again):
                fed = (replace(one, size=A4) if one_paper else one for one in outlines)
                sheets += [(models.judge(one), not number) for number, one in enumerate(fed)]
        first = sheets[0][0]
        for number, (page, starts) in enumerate(sheets[1:], 1):
            following = sheets[number + 1][0].outline if number + 1 < len(sheets) else None
            yield describe_cut(first, sheets[number - 1][0], page, following), starts, 1 / _DEALS
            first = page if starts else first


def _fit(name: str, examples: list[tuple[Features, bool, float]], random: Random) -> Logistic:
    features, right, weights = zip(*examples, strict=True)
    shown = [
        [{key: x for key, x in one.items() if key == "always" or random.random() > _DROPOUT}]
        for one in features
    ]
    return fit_logistics(shown, right, weights, [Logistic(_PRIORS.get(name, {}))], _L2_STRENGTH)[0]


def _weigh(documents: list[_Document]) -> list[float]:
    """A weight for each, so that a kind keeps its share however many real documents it has."""
    counts = Counter((document.kind, document.real) for document in documents)
    return [
        min(_MOST_WEIGHT, _REAL_SHARE * counts[one.kind, False] / counts[one.kind, True])
        if one.real
        else 1.0
        for one in documents
    ]


def read_labelled(reader: FolderReader, folder: Path) -> Iterator[tuple[str, list[Page]]]:
    for record, pages in reader.read(folder, _KindLabel):
        profile = dict(zip(record.options, record.options[1:], strict=False)).get("--fields")
        kind = (record.kind or profile or "other").replace("credit_note", "invoice")
        if kind not in KINDS:
            raise LabelError(f"{record.file} in {folder}: `kind` is one of {', '.join(KINDS)}")
        yield kind, pages


def _generate(seed: int) -> tuple[str, list[Page]]:
    (kind, write), author = _WRITERS[seed % len(_WRITERS)], mail.MailAuthor("mail", seed)
    return kind, paginate(author, kind, write(author))


def _write_whole(
    write: Callable[[int], FieldExample], author: mail.MailAuthor, field: str
) -> list[Page]:
    """A document with that field and a date, since the field generator also writes fragments."""
    examples = (write(author.getrandbits(32)) for _ in count())
    return next(one.pages for one in examples if one.truth.get(field) and one.truth.get("date"))


def _draw_outlines(pages: list[Page]) -> list[Outline]:
    return [outline for page in pages if (outline := draw_outline(page))]

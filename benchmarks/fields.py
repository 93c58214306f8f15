"""How many fields come out right, and how many wrong with status `ok`."""

import argparse
import hashlib
import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import cv2
import msgspec

from appliance import pipeline
from appliance.document import Field, Page
from appliance.fields import extract
from appliance.models.loader import Models
from appliance.options import Options
from backends.bundle import Bundle
from backends.selection import open_backend
from benchmarks.field_layouts import layouts_in
from export.synthetic import Kind, Language, Sample, degrade, generate

LAYOUTS = Path(__file__).parent / "layouts"
MOST_DEGRADATION = 0.5  # the rounds rise to this in even steps


@dataclass(frozen=True)
class Case:
    name: str
    image: bytes
    options: Options
    truth: dict[str, str]
    page: Page | None = None  # as a faultless engine would read it, where that is asked for


class PageReader:
    """Keeps what it has read, so that a profile can be tried again without the models."""

    def __init__(self, bundle: Path, cache: Path) -> None:
        self._bundle, self._cache = bundle, cache
        cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _models(self) -> Models:
        return Models(open_backend(Bundle.open(self._bundle), "ov", threads=1))

    def read(self, image: bytes) -> Page:
        stored = self._cache / f"{hashlib.sha256(image).hexdigest()[:16]}.json"
        if not stored.exists():
            with tempfile.NamedTemporaryFile() as file:
                Path(file.name).write_bytes(image)
                page = pipeline.read_page(self._models, Path(file.name), 0, Options(formulas="off"))
            stored.write_bytes(msgspec.json.encode(page))
        return msgspec.json.decode(stored.read_bytes(), type=Page)


def scanned(corpus: Path) -> Iterator[Case]:
    """The dates and totals of the corpus's receipts and VAT invoices."""
    for row in map(json.loads, (corpus / "scans" / "truth.jsonl").read_text().splitlines()):
        if row["source"] == "sroie":
            options = Options(fields="receipt", locale="en_MY")
            day, total = row["fields"]["date"], row["fields"]["total"]
        elif row["source"] == "zzsfp":
            options = Options(fields="invoice")
            pairs = {label.rstrip("："): value for label, value in row["pairs"]}
            day, total = pairs["开票日期"], pairs["价税合计"].lstrip("￥")
        else:
            continue
        image = (corpus / "scans" / row["file"]).read_bytes()
        yield Case(row["file"], image, options, {"date": _labelled_date(day), "total": total})


def _labelled_date(text: str) -> str:
    form = "%Y年%m月%d日" if "年" in text else "%d %b %y" if " " in text else "%d/%m/%Y"
    return datetime.strptime(text.replace("-", "/"), form).date().isoformat()


def generated(
    layouts: list[Callable[[int], Sample]], rounds: int, seed: int, true_lines: bool
) -> Iterator[Case]:
    for turn, (position, layout) in product(range(rounds), enumerate(layouts)):
        seed += 1
        name, sample = f"layout {position} seed {seed}", layout(seed)
        options = Options(fields=sample.kind.removeprefix("vat_"), locale=sample.locale)
        if true_lines:
            yield Case(name, b"", options, sample.fields, sample.page())
        else:
            pixels = degrade(sample, MOST_DEGRADATION * (turn + 1) / rounds, seed).pixels
            image = cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()
            yield Case(name, image, options, sample.fields)


def layouts_of(name: str) -> list[Callable[[int], Sample]]:
    if name != "generator":
        paths = sorted((LAYOUTS / name).glob("*.toml"))
        return [layout.draw for path in paths for layout in layouts_in(path)]
    kinds: list[Kind] = ["invoice", "contract", "vat_invoice", "receipt"]
    languages: list[Language] = ["en", "zh"]
    return [partial(generate, kind, language=language) for kind in kinds for language in languages]


def is_right(field: Field, truth: str) -> bool:
    """Exact, but for the trailing zeros of a number and the spaces and stops in a name."""
    if field.value is None:
        return False
    if re.fullmatch(r"-?\d+\.\d+", truth):
        return Decimal(field.value) == Decimal(truth)
    return re.sub("[ .,]", "", field.value) == re.sub("[ .,]", "", truth)


def report(title: str, cases: Iterator[Case], reader: PageReader, verbose: bool) -> None:
    tally = Counter[str]()
    for case in cases:
        fields, _ = extract([case.page or reader.read(case.image)], case.options)
        for name, truth in case.truth.items():
            field = fields.get(name, Field(None, "", "missing"))
            right, ok = is_right(field, truth), field.status == "ok"
            tally.update(
                all=1, right=+right, right_ok=+(right and ok), wrong_ok=+(ok and not right)
            )
            if verbose and not (right and ok):
                found = f"{field.value or field.candidates} ({field.status}: {field.reason})"
                print(f"  {'unsure' if right else 'WRONG '} {case.name} {name} {truth}: {found}")
    count = tally.pop("all")
    shares = (f"{key} {number} ({number / count:.1%})" for key, number in tally.items())
    print(f"{title}: {count} fields; {', '.join(shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--corpus", type=Path)
    sets = ["generator", *sorted(path.name for path in LAYOUTS.iterdir())]
    parser.add_argument("--layouts", nargs="*", choices=sets, default=sets)
    parser.add_argument("--rounds", type=int, default=4, help="pages of each layout")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--cache", type=Path, help="keeps read pages; empty it for a new engine")
    parser.add_argument("--true-lines", action="store_true", help="leave the engine out")
    parser.add_argument("--verbose", action="store_true", help="list each field not right and ok")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        reader = PageReader(arguments.bundle, arguments.cache or Path(scratch))
        if arguments.corpus:
            report("corpus", scanned(arguments.corpus), reader, arguments.verbose)
        for name in arguments.layouts:
            cases = generated(
                layouts_of(name), arguments.rounds, arguments.seed, arguments.true_lines
            )
            report(name, cases, reader, arguments.verbose)


if __name__ == "__main__":
    main()

"""How many fields come out right, and how many wrong with status `ok`."""

import argparse
import hashlib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import cv2
import msgspec

from appliance.document import Field, Page
from appliance.fields import extract
from appliance.models.loader import Models
from appliance.options import Options
from benchmarks.corpus import truth_of
from benchmarks.fields.scoring import is_right
from benchmarks.fields.sketches import LAYOUTS, layouts_in
from benchmarks.harness import make_parser, open_models, read_image
from export.synthetic import Kind, Language, Sample, degrade, generate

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

    def __init__(self, arguments: argparse.Namespace, cache: Path) -> None:
        self._arguments, self._cache = arguments, cache
        cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _models(self) -> Models:
        return open_models(self._arguments)

    def read(self, image: bytes) -> Page:
        stored = self._cache / f"{hashlib.sha256(image).hexdigest()[:16]}.json"
        if not stored.exists():
            stored.write_bytes(msgspec.json.encode(read_image(self._models, image)))
        return msgspec.json.decode(stored.read_bytes(), type=Page)


def read_scanned_cases(corpus: Path) -> Iterator[Case]:
    """The dates and totals of the corpus's receipts and VAT invoices."""
    for row in truth_of(corpus / "scans"):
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
        yield Case(row["file"], image, options, {"date": _parse_date(day), "total": total})


def _parse_date(text: str) -> str:
    form = "%Y年%m月%d日" if "年" in text else "%d %b %y" if " " in text else "%d/%m/%Y"
    return datetime.strptime(text.replace("-", "/"), form).date().isoformat()


def generate_cases(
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
    parser = make_parser(__doc__, threads=1)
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
        reader = PageReader(arguments, arguments.cache or Path(scratch))
        if arguments.corpus:
            report("corpus", read_scanned_cases(arguments.corpus), reader, arguments.verbose)
        for name in arguments.layouts:
            cases = generate_cases(
                layouts_of(name), arguments.rounds, arguments.seed, arguments.true_lines
            )
            report(name, cases, reader, arguments.verbose)


if __name__ == "__main__":
    main()

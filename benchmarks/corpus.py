"""Read a corpus, and write one result for each file where a scorer can compare it with the truth.

A corpus has the folders `pages`, `scans`, `tables` and `formulas`. Each holds its files and a
`truth.jsonl` with one object for each: `file`, and `text` or whatever else is known of it.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import msgspec

from appliance import pipeline
from appliance.document import Document
from appliance.options import Options, Subject
from benchmarks.harness import make_parser, open_models

SUBJECTS: dict[str, Subject] = {
    "pages": "page",
    "scans": "page",
    "tables": "table",
    "formulas": "formula",
}


def truth_of(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "truth.jsonl").read_bytes().splitlines()]


def files_of(folder: Path) -> list[Path]:
    return [folder / truth["file"] for truth in truth_of(folder)]


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = make_parser(description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth file")
    return parser


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(SUBJECTS))
    parser.add_argument("--engine", choices=["fast", "unified"])
    parser.add_argument("--formulas", choices=["off", "display", "all"], default="display")
    arguments = parser.parse_args()
    models = open_models(arguments)
    for name in arguments.sets:
        options = Options(arguments.engine, SUBJECTS[name], arguments.formulas)
        files = files_of(arguments.corpus / name)[:: arguments.every]
        (arguments.results / name).mkdir(parents=True, exist_ok=True)
        began = time.perf_counter()
        for path in files:
            document = Document(pages=[pipeline.read_page(models, path, 0, options)])
            (arguments.results / name / f"{path.name}.json").write_bytes(
                msgspec.json.encode(document)
            )
        print(f"{name}: {(time.perf_counter() - began) / len(files):.2f} s a file")


if __name__ == "__main__":
    main()

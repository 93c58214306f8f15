"""How many files veraPDF passes as PDF/A-2b, and how much the scans among them grow."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from appliance import pipeline, render
from appliance.document import Document
from appliance.models.loader import Models
from benchmarks.harness import NO_FORMULAS, make_parser, open_models


def convert(models: Models, source: Path, out: Path, most_pages: int | None) -> float | None:
    """Gives the result's size over the source's, for a scan that was converted whole."""
    indices = range(pipeline.count_pages(source, NO_FORMULAS))
    pages = [pipeline.read_page(models, source, n, NO_FORMULAS) for n in indices[:most_pages]]
    document = Document.assemble(pages, pipeline.finish_document(pages, NO_FORMULAS))
    with out.open("wb") as stream:
        render.write(document, "pdfa", stream, source)
    scanned = sum(page.source == "pixels" for page in pages) == len(indices)
    return out.stat().st_size / source.stat().st_size if scanned else None


def list_faults(results: list[Path]) -> dict[Path, list[str]]:
    """For each file, the clauses of the standard that it breaks."""
    command = ["verapdf", "--flavour", "2b", "--format", "json", *map(str, results)]
    faults = {path: ["no report"] for path in results}
    for job in json.loads(subprocess.run(command, capture_output=True).stdout)["report"]["jobs"]:
        for result in job.get("validationResult", ()):
            broken = result["details"]["ruleSummaries"]
            faults[Path(job["itemDetails"]["name"])] = [rule["clause"] for rule in broken]
    return faults


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--pages", type=int, help="the most of each file; by default all")
    arguments = parser.parse_args()
    if not shutil.which("verapdf"):
        raise SystemExit("this needs veraPDF's command, `verapdf`")
    models = open_models(arguments)
    with tempfile.TemporaryDirectory() as folder:
        sources = {Path(folder, f"{n}.pdf"): path for n, path in enumerate(arguments.files)}
        growths = [convert(models, path, out, arguments.pages) for out, path in sources.items()]
        failed = {out: clauses for out, clauses in list_faults(list(sources)).items() if clauses}
    for out, clauses in failed.items():
        print(f"  {sources[out]}: {', '.join(clauses)}")
    print(f"veraPDF passes {len(sources) - len(failed)} of {len(sources)}")
    if scans := sorted(filter(None, growths)):
        print(f"{len(scans)} scans take {scans[0]:.2f} to {scans[-1]:.2f} times their size")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()

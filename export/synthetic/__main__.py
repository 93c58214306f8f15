"""`python -m export.synthetic page.png` writes a generated page."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer
from PIL import Image

from export.synthetic import Kind, Language, degrade, generate


def main(
    out: Annotated[Path, typer.Argument(help="The image to write.")],
    kind: Kind = "invoice",
    language: Language = "en",
    seed: Annotated[int, typer.Option(min=0)] = 0,
    strength: Annotated[
        float, typer.Option("--degrade", min=0, max=1, help="0 is clean, 1 a poor scan.")
    ] = 0.0,
    truth: Annotated[Path | None, typer.Option(help="Also write the truth, as JSON.")] = None,
) -> None:
    """Write a generated page."""
    sample = degrade(generate(kind, seed, language), strength, seed)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample.pixels).save(out)
        if truth:
            known = {
                "page": sample.page(),
                "fields": sample.fields,
                "line_items": sample.line_items,
            }
            truth.write_bytes(msgspec.json.encode(known))
    except (OSError, ValueError) as error:
        raise typer.BadParameter(str(error)) from error


if __name__ == "__main__":
    typer.run(main)

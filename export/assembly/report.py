"""The table that ends a build."""

from rich import box
from rich.table import Column, Table

from backends.bundle import Bundle, ReportRow

MEGABYTE = 1e6


def tabulate_report(bundle: Bundle) -> Table:
    size = sum(file.size for file in bundle.manifest.files.values())
    caption = f"{bundle.folder}: {size / MEGABYTE:.0f} MB. In brackets, the float model."
    if "trt" in bundle.targets:
        caption += " trt is measured on ONNX Runtime, so its seconds say nothing of a GPU."
    table = Table(
        *("target", "model", "recipe", "MB", "seconds"),
        Column("percent", no_wrap=True),
        caption=caption,
        collapse_padding=True,
        pad_edge=False,
        caption_justify="left",
        box=box.SIMPLE_HEAD,
    )
    for row in bundle.manifest.report:
        if not row.refusal:
            table.add_row(*_cells(row))
    return table


def _cells(row: ReportRow) -> list[str]:
    scores = (
        f"{measure} {score:.2f} ({row.float_scores[measure]:.2f})"
        for measure, score in row.scores.items()
    )
    return [
        row.target,
        row.role if row.role == row.graph else f"{row.role} {row.graph}",
        row.recipe,
        f"{row.size / MEGABYTE:.1f}",
        f"{row.seconds:.1f} ({row.float_seconds:.1f})",
        "\n".join(scores),
    ]

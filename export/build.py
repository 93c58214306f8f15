"""`pagebox-export`: PyTorch checkpoints in, a gated bundle out."""

import enum
from pathlib import Path
from typing import Annotated, cast, get_args

import typer
from platformdirs import user_cache_path
from rich.console import Console

from backends.bundle import Role, Target
from export import progress
from export.command import run_command
from export.errors import BadArgumentsError
from export.quantize.recipes import Wanted

TargetName = enum.StrEnum("TargetName", get_args(Target))  # type: ignore[misc]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def export(
    target: Annotated[list[TargetName], typer.Option(help="The box's runtime. May repeat.")],
    precision: Annotated[
        Wanted, typer.Option(help="auto takes the fastest of INT8 and float that passes the gate.")
    ] = "auto",
    calibration: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder of your own unlabelled scans."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=SOURCE",
            help="A hub name, a folder, a .pt or .pth state dict, or `none`. May repeat.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="The bundle's folder.")] = Path("build/bundle"),
    cache: Annotated[
        Path, typer.Option(envvar="PAGEBOX_EXPORT_CACHE", help="Where finished steps are kept.")
    ] = user_cache_path("pagebox-export"),  # noqa: B008
) -> None:
    """Export, quantize and check the models, and write them as a bundle."""
    # Late, so that --help and a mistyped flag are answered at once.
    from huggingface_hub.utils.tqdm import disable_progress_bars

    from export.assembly.bundler import BuildRequest, build_bundle
    from export.assembly.report import tabulate_report
    from export.cache import StepCache
    from export.checkpoints.sources import find_checkpoints

    checkpoints, notice = find_checkpoints(_parse_model_flags(model or []))
    disable_progress_bars()  # downloads have had theirs, and transformers' would break our lines
    targets = [cast(Target, name.value) for name in dict.fromkeys(target)]
    bundle = build_bundle(
        BuildRequest(checkpoints, targets, out, precision, calibration), StepCache(cache)
    )
    Console(markup=False).print(tabulate_report(bundle))
    if notice:
        progress.say(notice)


def _parse_model_flags(arguments: list[str]) -> dict[Role, str]:
    named: dict[Role, str] = {}
    for argument in arguments:
        role, _, source = argument.partition("=")
        if role not in get_args(Role) or not source:
            roles = ", ".join(get_args(Role))
            raise BadArgumentsError(f"--model {argument}: give ROLE=SOURCE, with one of {roles}")
        if role in named:
            raise BadArgumentsError(f"--model names the {role} twice")
        named[cast(Role, role)] = source
    return named


def main() -> None:
    run_command("pagebox-export", app)


if __name__ == "__main__":
    main()

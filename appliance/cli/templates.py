"""`pagebox templates`: blank forms that the box recognises. A running daemon follows changes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from appliance.cli import flags

if TYPE_CHECKING:
    from appliance.templates.store import TemplateStore

app = Typer(help="Enrol, list and remove blank forms.", no_args_is_help=True)

Name = Annotated[str, Argument(metavar="NAME", help="What you call the form, such as claim.")]


def _open_store(config: Path | None, state: Path | None) -> "TemplateStore":
    from appliance.templates.store import TemplateStore

    return TemplateStore(flags.configure(config, state=state).templates_folder)


@app.command()
def add(
    name: Name,
    file: Annotated[Path, Argument(metavar="FILE", help="The blank form: a scan or a PDF.")],
    zones: Annotated[
        Path | None, Option(help="A TOML file of named places. A fillable PDF has its own.")
    ] = None,
    page: Annotated[int | None, Option(min=1, help="Which page of FILE, from 1.")] = None,
    bundle: flags.BundleFlag = None,
    config: flags.Config = None,
    state: flags.State = None,
) -> None:
    """Enrol a blank form, or replace one of the same name."""
    flags.require_extra("runtime")
    from appliance.configuration import user_cache
    from appliance.errors import BadOptionsError
    from appliance.intake.files import count_pages, load_page
    from appliance.service.bundle_pipeline import BundlePipeline
    from appliance.service.tasks import Setup
    from appliance.templates.enrolment import template_of
    from appliance.templates.zones import read_pdf_zones, read_zone_file

    store = _open_store(config, state)
    store.path_of(name)  # refuses a bad name before the models load
    count, index = count_pages(file, None), (page or 1) - 1
    if index >= count or (page is None and count > 1):
        raise BadOptionsError(f"a template is one page: choose it with --page, from 1 to {count}")
    scan = load_page(file, index, None)
    places = read_zone_file(zones, scan.size) if zones else read_pdf_zones(file, index, scan.size)
    setup = Setup(flags.configure(config, bundle, state), str(user_cache()), warm_up=False)
    store.add(name, template_of(BundlePipeline(setup).models, scan.pixels, places, scan.size))
    named = ", ".join(dict.fromkeys(zone.name for zone in places))
    print(f"Enrolled {name}, with the zones {named}." if named else f"Enrolled {name}.")


@app.command("list")
def list_templates(config: flags.Config = None, state: flags.State = None) -> None:
    """Show the enrolled forms."""
    for name in _open_store(config, state).stamps():
        print(name)


@app.command()
def remove(name: Name, config: flags.Config = None, state: flags.State = None) -> None:
    """Forget a form."""
    _open_store(config, state).remove(name)
    print(f"Removed {name}.")

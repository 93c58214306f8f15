"""Commands that prepare a box or its clients."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from appliance.cli import flags


def pack(
    bundle: flags.BundleFlag = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the archive goes.")] = Path("dist"),
    source: Annotated[Path, Option(metavar="DIR", help="The Pagebox source.")] = Path(),
    gpu: Annotated[bool, Option("--gpu", help="Include TensorRT, for a GPU box.")] = False,
) -> None:
    """Pack wheels, bundle and units into one archive that installs with no network."""
    from appliance.configuration import PathSettings
    from appliance.release import pack_release
    from backends.bundle import Bundle

    opened = Bundle.open(bundle or Path(PathSettings().bundle))
    if lack := opened.describe_lack():
        print(f"pagebox: warning: {lack}", file=sys.stderr)
    archive, *parts = pack_release(source, opened, out, gpu)
    print(archive)
    for part in parts:
        print(f"Copy this with it: {part}", file=sys.stderr)
    print(f"On the box: sudo python3 {archive.name}", file=sys.stderr)


def engines(
    bundle: flags.BundleFlag = None,
    state: flags.State = None,
    config: flags.Config = None,
    for_parse: Annotated[
        bool, Option("--for-parse", help="Build them for `pagebox parse`, not for the daemon.")
    ] = False,
) -> None:
    """Build the bundle's TensorRT engines for this machine's GPU."""
    flags.require_extra("gpu")
    from appliance.configuration import user_cache
    from backends.bundle import Bundle
    from backends.trt.builder import build_engines

    configuration = flags.configure(config, bundle, state)
    cache = user_cache() if for_parse else configuration.cache_folder
    opened = Bundle.open(Path(configuration.paths.bundle))
    print(*build_engines(opened, cache, lambda step: print(step, file=sys.stderr)), sep="\n")

"""The files of a folder that a site hands over, for calibration or for training."""

from pathlib import Path


def visible_files(folder: Path) -> list[Path]:
    """At any depth. Hidden folders are skipped too: they hold thumbnails and deleted scans."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )

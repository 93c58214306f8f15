"""The files of a folder that a site hands over, for calibration or for training."""

from pathlib import Path


def list_visible_files(folder: Path) -> list[Path]:
    """Those at any depth, but not in hidden folders, which hold thumbnails and deleted scans."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )

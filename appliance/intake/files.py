"""Count a file's pages and decode one of them. The content tells the format, never the name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from appliance.errors import BadOptionsError, DamagedFileError, PageboxError
from appliance.intake.raster import decoding, pnm, tiff
from appliance.intake.scan import Scan
from appliance.intake.source import Source

_MANY_PAGES = ("PDF", "TIFF", "PNM")


def count_pages(path: Path, password: str | None) -> int:
    source = Source.inspect(path)
    with _decoding(source):
        return _count(source, password)


def load_page(path: Path, index: int, password: str | None) -> Scan:
    """An error concerns this page alone: the others may still be read."""
    source = Source.inspect(path)
    with _decoding(source):
        count = _count(source, password) if source.kind in _MANY_PAGES else 1
        if not 0 <= index < count:
            raise BadOptionsError(f"there is no page {index} in a file of {count}")
        match source.kind:
            case "PDF":
                from appliance.intake.pdf import rendering

                return rendering.load_page(source, index, password)
            case "TIFF":
                return tiff.load_page(source, index)
            case "PNM":
                return pnm.load_page(source, index)
            case _:
                scan = decoding.load_page(source)
                scan.stored_bytes = path.stat().st_size
                return scan


def attached_files(
    path: Path, password: str | None, suffix: str, most_bytes: int
) -> dict[str, bytes]:
    """A PDF's attachments whose names end in `suffix`, in any case, but for larger ones."""
    source = Source.inspect(path)
    if source.kind != "PDF":
        return {}
    from appliance.intake.pdf import attachments, handles

    with _decoding(source), handles.opened(source, password) as document:
        return attachments.contents(document, suffix, most_bytes)


def _count(source: Source, password: str | None) -> int:
    match source.kind:
        case "PDF":
            from appliance.intake.pdf import rendering

            return rendering.count_pages(source, password)
        case "TIFF":
            return len(tiff.page_offsets(source))
        case "PNM":
            return len(pnm.page_offsets(source))
        case _:
            return decoding.count_pages(source)


@contextmanager
def _decoding(source: Source) -> Iterator[None]:
    try:
        yield
    except (PageboxError, MemoryError, ImportError):
        raise
    except Exception as error:  # decoders raise nearly every built-in error on bad bytes
        raise DamagedFileError(f"the {source.kind} file is damaged: {error}") from error

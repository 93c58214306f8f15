"""How large an input may be. Light enough for the client and the daemon to import."""

from appliance.errors import TooLargeError

MAX_FILE_BYTES = 1 << 30  # 2,000 scanned pages of 500 kB, or five raw A3 pages at 600 dpi
PIECE_BYTES = 4 << 20  # a larger file is sent in pieces of this size
MAX_PAGES = 10_000
MAX_PIXELS = 120_000_000  # A3 at 600 dpi is 70 million, and many phones take 108 million


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLargeError(f"the file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise TooLargeError(f"the file has more pages than the limit of {MAX_PAGES:,}")


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLargeError(
            f"the image has {width:,} x {height:,} pixels; the limit is {MAX_PIXELS:,} in all"
        )

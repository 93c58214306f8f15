"""What counts as a number in print."""

import re

FIGURE = re.compile(
    r"[^\w]{0,3}[A-Z]{0,3}[$€£¥]?\s?\d[\d\s.,:/%±()–—-]*\w{0,3}\W{0,3}|[-–—]+|n[./]?a\.?"
)

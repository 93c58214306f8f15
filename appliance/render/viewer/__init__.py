"""The viewer that the HTML view and the review station share, as one page that loads nothing.

Its scripts share one scope, in the order in which they are listed here.
"""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

FOLDER = files("appliance.render.viewer")
_PARTS = ("viewer.css", "places.js", "scan.js", "text.js", "tables.js", "results.js", "viewer.js")
_FORMULAS = ("vendor/formulas.css", "vendor/formulas.js")  # most of the size, and seldom needed


class Shell(NamedTuple):
    head: str  # up to the element in which the viewer is drawn
    script: str


def build_shell(title: str, own: Sequence[Traversable], formulas: bool, allow: str) -> Shell:
    """Inline the viewer's scripts and styles.

    `own` are the page's further scripts and styles, and `allow` adds to its security policy.
    """
    names = ("vendor/libraries.js", *_FORMULAS * formulas, *_PARTS)
    parts = [*(FOLDER.joinpath(*name.split("/")) for name in names), *own]
    script, style = (
        "\n".join(part.read_text("utf-8") for part in parts if part.name.endswith(suffix))
        for suffix in (".js", ".css")
    )
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"font-src data:; form-action 'none'; base-uri 'none'; {allow}"
    )
    head = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title><link rel="icon" href="data:,"><style>{style}</style></head>
<body><noscript>This page needs JavaScript.</noscript><div id="root"></div>
"""
    return Shell(head, f"<script>{script}</script>\n")

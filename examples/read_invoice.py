"""Have a daemon read an invoice, print the result, and write its HTML view beside the file.

Usage: read_invoice.py FILE ENDPOINT
"""

import sys
from pathlib import Path

from appliance.client import Client, Options
from appliance.render import write

scan, endpoint = Path(sys.argv[1]), sys.argv[2]
document = Client(endpoint).parse(scan, Options(fields="invoice"))

print(f"\n{scan.name}: {document.kind}, {document.verdict}")
for reason in document.reasons:
    print(f"  because {reason.message}")
for name, field in document.fields.items():
    if field.value:
        print(f"  {name:16}{field.value:40}{field.status}")
print(f"  {len(document.line_items)} line items")

with (view := scan.with_suffix(".html")).open("wb") as out:
    write(document, "html", out, source=scan)
print(f"See it on the page: {view.resolve()}")

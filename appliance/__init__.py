"""What runs on the box: pages in, structured documents out."""

import backends  # noqa: F401  (switches telemetry off)

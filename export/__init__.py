"""What runs on the workstation: PyTorch checkpoints in, a bundle out."""

import os

import backends  # noqa: F401  (switches the runtimes' telemetry off)

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

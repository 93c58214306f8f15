"""Seeded pages with exact truth, for calibration, accuracy gates, self-tests and tests."""

from export.synthetic.catalogue import calibration_mix, generate, generate_in
from export.synthetic.degradation import EFFECTS, degrade, degrade_pixels
from export.synthetic.sample import Category, Kind, Language, Sample

__all__ = [
    "EFFECTS",
    "Category",
    "Kind",
    "Language",
    "Sample",
    "calibration_mix",
    "degrade",
    "degrade_pixels",
    "generate",
    "generate_in",
]

"""Pixels with no model: ink masks, morphology, ruling lines, skew and perspective."""

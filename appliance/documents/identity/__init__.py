"""Passports and identity cards, read from their machine-readable zone."""

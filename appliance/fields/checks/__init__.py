"""Exact checks of the chosen values."""

"""Exact parsers of amounts, dates, names and codes."""

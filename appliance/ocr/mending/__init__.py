"""Slips of the reading that the neighbouring lines put right."""

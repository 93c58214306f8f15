"""Searchable PDF and PDF/A."""

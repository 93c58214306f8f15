"""The candidates for each field, by label, pattern and position."""

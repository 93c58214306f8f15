"""The unified engine: one model reads the page, and its ink checks the answer."""

"""PDF pages: their pixels, and their own text."""

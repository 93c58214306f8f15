"""The visible text of a born-digital page: glyphs, fragments of words, and then lines."""

"""Use a PDF's own text as far as the pixels bear it out, and read the rest from them."""

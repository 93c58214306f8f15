"""One wrapper for each model's role: pre-processing in, decoded outputs out."""

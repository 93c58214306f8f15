"""What the model is told about each candidate, as named features."""

"""The quantization recipes, and NNCF, which applies them."""

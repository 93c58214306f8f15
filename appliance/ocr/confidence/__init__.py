"""How likely each word is to be right."""

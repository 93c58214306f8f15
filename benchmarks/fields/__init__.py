"""How well and how fast business fields are read."""

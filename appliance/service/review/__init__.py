"""The review queue: flagged pages wait on the box until a person approves them."""

"""Forms with no set-up: each label with its value, and the places that are signed."""

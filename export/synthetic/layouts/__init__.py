"""Pages of every sort, set as boxes and never drawn, for the layout networks to learn from."""

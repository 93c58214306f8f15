"""Training of the networks for blocks, reading order and table grids."""

"""Checks of the chosen values against each other."""

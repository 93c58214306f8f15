"""The review station."""

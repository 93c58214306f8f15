"""The fast and unified engines, and the steps they share."""

"""The calibration of word confidence."""

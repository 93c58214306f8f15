"""The training of the field extractor, and the calibration of its confidence."""

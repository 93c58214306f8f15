"""The trainings of the two models that read forms: checkboxes, and labels with their values."""

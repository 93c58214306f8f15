"""What the trainings of the small models share: the command, labelled folders and fitting."""

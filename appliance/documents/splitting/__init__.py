"""`--split`: where each document of a stack starts, and of what kind it is."""

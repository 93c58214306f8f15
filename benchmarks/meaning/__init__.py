"""Generated pages on which a mark changes the meaning, and what each must come out as."""

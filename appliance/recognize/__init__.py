"""One module for each model role, and the generation loop that the decoders share."""

"""The generation loop that every decoder shares."""

"""From the bytes of a file to upright, straight page images."""

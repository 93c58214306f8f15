"""Text recognition: line polygons to lines and words."""

"""Boxes, coordinate frames and line polygons."""

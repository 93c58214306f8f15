"""Text detection, orientation, deskewing and the removal of show-through."""

"""Line items, with or without a heading row, over any number of pages."""

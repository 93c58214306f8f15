"""What is on a page besides its print: stamps, pen strokes, checkboxes and barcodes."""

"""Text with no pixels: scripts and spacing, rows, table markup and LaTeX."""

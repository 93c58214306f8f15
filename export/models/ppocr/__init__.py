"""PP-OCRv6's text detector and reader."""

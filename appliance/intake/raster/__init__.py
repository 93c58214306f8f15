"""Image files, as scanners and cameras write them."""

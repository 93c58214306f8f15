"""`pagebox watch`: reads what scanners write into a folder, each file once."""

"""`pagebox selftest`: is this box fit to read pages, and if not, what should be done?"""

"""The daemon. The client imports `protocol`, `errors` and `keys`, so they stay light."""

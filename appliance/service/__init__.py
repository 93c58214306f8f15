"""The daemon. Clients and workers import `errors` and `tasks`, so those stay light."""

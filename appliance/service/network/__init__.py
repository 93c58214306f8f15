"""The way from the network to a request: sockets, the bounds on memory, and keys."""

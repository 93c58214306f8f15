"""What a browser talks to. Each server here is a client of the daemon."""

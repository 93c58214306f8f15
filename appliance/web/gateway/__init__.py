"""`pagebox gateway`: the daemon over HTTP. It keeps nothing; the box holds every job."""

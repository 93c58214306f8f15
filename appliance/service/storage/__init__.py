"""What the daemon keeps on disk, and how that outlasts faults of the disk and the clock."""

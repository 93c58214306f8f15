"""The supervised process that reads pages, for the daemon, `parse` and Ray alike."""

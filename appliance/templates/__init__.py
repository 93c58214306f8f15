"""The template cache: enrol a blank form, and read only what differs on its filled-in copies."""

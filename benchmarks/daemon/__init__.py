"""The daemon's speed, memory and endurance."""

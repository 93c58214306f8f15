"""Layout analysis: lines to typed blocks, in reading order."""

"""Train the line tagger on generated lines, and on real pages of plain print."""

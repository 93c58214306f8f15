"""Many files in, one result each: what `pagebox parse` and `pagebox send` share."""

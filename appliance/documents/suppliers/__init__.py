"""What a site knows of its suppliers: their list, and the layouts that it has taught."""

"""Trains the models that name a page's kind and find where documents start."""

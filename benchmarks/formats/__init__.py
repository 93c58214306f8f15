"""What each input and output format costs, and whether PDF/A conforms."""

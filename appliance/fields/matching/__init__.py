"""The candidates for each field, and the labels that stand by them."""

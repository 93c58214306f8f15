"""What is said of a document as a whole: its kind, its supplier and the verdict on it."""

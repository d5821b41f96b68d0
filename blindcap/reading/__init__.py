"""Caption files as people have them, detected from their content."""

"""What every study starts from, and the shape of what it adds to the results."""

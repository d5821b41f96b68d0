"""Training the parser of the SPICE estimate on the original parser's tuples."""

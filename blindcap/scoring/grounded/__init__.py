"""grounded: which facts of a description a model that sees the picture finds true."""

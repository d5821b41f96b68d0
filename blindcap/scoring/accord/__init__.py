"""accord: a learned metric, from text alone. docs/accord.md has the method."""

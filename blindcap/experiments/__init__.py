"""The experiments and their controls. Each takes an `Audit` and returns a value."""

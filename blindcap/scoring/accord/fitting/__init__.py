"""Training accord, for `blindcap adapt` and `make weights`. docs/accord.md has the method."""

"""The `blindcap` command."""

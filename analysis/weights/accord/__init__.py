"""Training accord: word meanings, then the checker, then the blend of their findings."""

"""The figures of docs/claims.md."""

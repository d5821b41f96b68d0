"""Cutting a description into single facts: clauses, then phrases, then what they say."""

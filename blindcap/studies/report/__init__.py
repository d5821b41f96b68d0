"""Putting the studies' sections together: for the page, the terminal and a notebook."""

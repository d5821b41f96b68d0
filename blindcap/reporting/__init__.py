"""Present: the studies' blocks in order, for the terminal, the page and a notebook."""

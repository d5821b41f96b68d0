"""The paper's experiments and our controls, each adding its part to one dict of results."""

"""Rebuilding the weights that blindcap ships: the tagger, the translator and accord."""

"""Noun-permutation pairs: choosing the captions, making the pairs, exporting and loading them."""

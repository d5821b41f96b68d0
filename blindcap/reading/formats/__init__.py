"""A file for each format of captions. `reader.py`, one level up, tells them apart."""

"""Part-of-speech tags from spaCy, computed once for each distinct caption."""

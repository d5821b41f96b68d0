"""Part-of-speech tags and word categories. Each distinct caption is tagged once."""

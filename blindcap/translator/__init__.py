"""The blind translator: its pairs, its training and its decoding."""

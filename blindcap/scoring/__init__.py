"""BLEU, CIDEr-D, ROUGE-L and the category bounds, counted on integer arrays."""

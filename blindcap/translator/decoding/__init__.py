"""From nouns to captions, with a trained translator."""

"""A translator in a system's own style, fine-tuned on its sentences about other images."""

"""How well does each system score, and is one ahead of another?"""

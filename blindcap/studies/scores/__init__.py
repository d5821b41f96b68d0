"""How well does each system score?"""

"""Which word categories earn a score?"""

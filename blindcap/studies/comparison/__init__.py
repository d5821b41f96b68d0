"""Is one system's lead over another real, and where does it come from?"""

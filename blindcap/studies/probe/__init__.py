"""Which errors does a metric see, and which does it miss?"""

"""Which objects does a system invent, and does one system invent fewer than another?"""

"""Which ranks could each system have, given the tests, and which at one common length?"""

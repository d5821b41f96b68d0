"""Does a lead stay when both systems are cut to the same length?"""

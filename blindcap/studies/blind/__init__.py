"""How much of a score does a translator recover from the nouns alone?"""

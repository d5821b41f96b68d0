"""How do the systems score on each subset of the images, such as each of nocaps' domains?"""

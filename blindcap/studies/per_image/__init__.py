"""What does each image score, and which words explain that?"""

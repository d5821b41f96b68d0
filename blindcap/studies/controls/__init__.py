"""What do captions score that were made with no model, or for another image?"""

"""What did each system write about each image?"""

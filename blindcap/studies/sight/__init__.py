"""What a picture tells a model about a caption, in bits."""

"""CLIPScore, which sees the pictures. It is the one metric that needs torch."""

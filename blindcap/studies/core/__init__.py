"""What every study is given, and the shape of what it finds."""

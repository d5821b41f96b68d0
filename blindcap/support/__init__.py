"""What every layer uses: errors, safe writing, the console, the Hub, downloads and weights."""

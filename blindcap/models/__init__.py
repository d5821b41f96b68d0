"""Other people's models, in this process or on a server."""

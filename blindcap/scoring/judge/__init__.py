"""A language model as the judge of captions, through any OpenAI-compatible server."""

"""From captions to the finished report, and the paper's claims beside our figures."""

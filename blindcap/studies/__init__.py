"""One folder for each question that blindcap answers. `catalogue.py` lists those of a report."""

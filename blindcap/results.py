"""The path under which earlier releases' docs import `Output`."""

from blindcap.scoring.output import Output, Scores

__all__ = ["Output", "Scores"]

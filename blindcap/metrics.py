"""The path that copies of the `evaluate` modules from earlier releases import."""

from blindcap.evaluate_modules import MODULES, CaptionMetric, load_metric, pick

__all__ = ["MODULES", "CaptionMetric", "load_metric", "pick"]

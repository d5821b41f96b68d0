"""METEOR 1.5 (Denkowski and Lavie 2014), as coco-caption runs it, without Java."""

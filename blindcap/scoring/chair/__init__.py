"""CHAIR (Rohrbach et al. 2018): objects that a caption names and the image does not hold."""

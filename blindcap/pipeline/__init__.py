"""Read, measure, analyse: each stage returns a frozen value and changes nothing that it gets."""

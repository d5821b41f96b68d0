"""Draws tables, figures, LaTeX and the page. It knows no study and no metric."""

"""GUST learns what a 3-D printer does to a design."""

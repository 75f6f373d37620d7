"""Simulated fabrication: operators on a design's distance field, and processes made of them."""

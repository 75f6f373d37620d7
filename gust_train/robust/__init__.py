"""The uncertainty of a design."""

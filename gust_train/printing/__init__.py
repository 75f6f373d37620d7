"""Designs to printable blocks."""

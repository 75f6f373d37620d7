"""Micrographs of free layouts to tiles."""

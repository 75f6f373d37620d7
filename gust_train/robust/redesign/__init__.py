"""Changing a design for the printer that will make it: compensation and robust optimization."""

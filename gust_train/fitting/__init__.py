"""Fitting and loading a model of any kind."""

"""Simulated printers for testing models. They share no code with pretraining, and must never enter it."""

from gust_train.evaluation.printers.catalogue import HELD_OUT, PRINTERS, print_cells

__all__ = ["HELD_OUT", "PRINTERS", "print_cells"]

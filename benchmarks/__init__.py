"""Timings, as `python -m benchmarks`, and the accuracy studies. Run them from the root of the checkout."""

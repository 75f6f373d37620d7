"""The parts of `python -m benchmarks`. Each module has a `run(bench)` that prints Markdown."""

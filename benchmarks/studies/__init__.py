"""How good the results are. Each module is a program: `python -m benchmarks.studies.NAME --help`."""

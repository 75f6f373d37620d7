"""Real servers on loopback, each a context manager. `python -m tests.servers` starts them by hand."""

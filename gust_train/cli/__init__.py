"""Options in, a step called, a result printed."""

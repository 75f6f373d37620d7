"""How well a model predicts cells that it never saw."""

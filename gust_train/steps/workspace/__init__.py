"""A DVC workspace: laying one out, and the stages of its `dvc.yaml`."""

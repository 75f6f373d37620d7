"""Cell sets in files: the native format, and the formats that people already have."""

from gust_train.geometry.files.npz import write_cellset
from gust_train.geometry.files.reading import read_cells, read_designs, read_groups, read_layouts

__all__ = ["read_cells", "read_designs", "read_groups", "read_layouts", "write_cellset"]

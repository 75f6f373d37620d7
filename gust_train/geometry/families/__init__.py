"""Random sketches of unit cells, which `generate_designs` repairs and checks.

A sketch is a (size, size) bool array, true in solid. Lengths are in cell sides, and points are (x, y) from
the cell's centre, along columns and rows.
"""

"""Photos of printed blocks to cells."""

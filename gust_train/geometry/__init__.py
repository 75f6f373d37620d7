"""Cell sets, their files, distance fields and generated designs."""

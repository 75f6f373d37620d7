"""The graphs that join the components, and the ways to run them."""

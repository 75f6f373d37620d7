"""What every model offers, and its folder."""

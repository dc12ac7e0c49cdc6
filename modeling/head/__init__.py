"""The talking head on a stored take."""

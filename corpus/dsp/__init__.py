"""Signal processing on plain arrays. No Django."""

"""One module a file format: files in, small typed records out. No Django."""

"""Timings and accuracy, beside peers and targets: `make bench`."""

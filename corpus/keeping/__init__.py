"""Keeping data safe, and getting rid of it: backup, restore, verification and erasure."""

"""Bringing a lab's files in."""

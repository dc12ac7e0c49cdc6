"""Signing in, members and their roles."""

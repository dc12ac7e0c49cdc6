"""Giving it all back."""

"""Kinds of job."""

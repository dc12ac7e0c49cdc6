"""Queries, measures, exports and the REST API."""

"""Speakers, sessions, takes, their streams and labels; import, access and jobs."""

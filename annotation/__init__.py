"""Verdicts, review queues, label edits and agreement."""

"""The query language: from text to a checked tree. docs/researcher.md describes it."""

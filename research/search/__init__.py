"""Running a query: from its tree to the ORM, and from there to hits, fields and counts."""

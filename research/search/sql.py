"""Three expressions that the ORM lacks."""

import json
from collections.abc import Iterable
from typing import Any

from django.db.models import BooleanField, F, Func, TextField

SEPARATOR = "\x1f"


class OneOf(Func):
    """`IN`, with the whole list as one parameter, so that its length has no limit.

    SQLite seeks every combination of the lists on an index's columns. `seek=False` keeps a list out of that.
    """

    output_field = BooleanField()

    def __init__(self, column: str, values: Iterable[str | int], seek: bool = True) -> None:
        super().__init__(F(column))
        self.values, self.seek = sorted(values), seek

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        column, _params = compiler.compile(self.source_expressions[0])
        return f"{'' if self.seek else '+'}{column} IN (SELECT value FROM json_each(%s))", [json.dumps(self.values)]

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> Any:
        column, _params = compiler.compile(self.source_expressions[0])
        return f"{column} = ANY(%s)", [self.values]


class NotTrue(Func):
    """`NOT`, but true of NULL too: a missing neighbour fails a test, and so passes its opposite."""

    template = "(%(expressions)s) IS NOT TRUE"
    output_field = BooleanField()


class Listed(Func):
    """All of a subquery's values in one text, in no order, parted by `SEPARATOR`."""

    template = f"%(function)s(%(expressions)s, '{SEPARATOR}')"
    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **options: Any) -> Any:
        return self.as_sql(compiler, connection, function="STRING_AGG", **options)
